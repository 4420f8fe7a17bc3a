#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "cardis/base/function_ref.h"
#include "cardis/types/bloom/bloom_bits.h"
#include "cardis/types/object.h"

namespace cardis::types {

/// A scalable Bloom filter: when a layer has taken its capacity, a larger and stricter one is
/// added. Layer i (from 0) gets 1/((i + 1)(i + 2)) of the error rate. Those shares sum to one, so
/// the whole keeps its rate however far it grows, and they shrink slowly, so late layers stay lean.
///
/// Copies of a filter share its bits. memory_usage() counts them all, even before they are written.
class Bloom final : public Object {
 public:
  static constexpr Kind kKind = Kind::kBloom;
  static constexpr double kMinErrorRate = 1e-15;
  static constexpr std::uint64_t kMaxExpansion = 32'768;
  static constexpr std::size_t kMaxLayerBytes = std::size_t{512} << 20;
  static constexpr std::size_t kMaxLayers = 1024;

  struct Options {
    double error_rate = 0.01;
    std::uint64_t capacity = 100;
    /// Each layer's capacity over the last one's, or 0 for a filter that never grows.
    std::uint64_t expansion = 2;
  };

  /// An item's MurmurHash3 (x64, 128 bits, seed 0). Stored filters depend on it.
  struct Hash {
    explicit Hash(std::string_view item);

    std::uint64_t halves[2];
  };

  /// A layer as it is stored.
  struct LayerView {
    std::uint64_t capacity;
    std::uint64_t size;
    std::uint64_t probes;
    std::string_view bits;
  };

  /// The same, with the length of the bits in their place.
  struct LayerSummary {
    std::uint64_t capacity;
    std::uint64_t size;
    std::uint64_t probes;
    std::size_t bytes;
  };

  /// The bytes that a new filter would allocate. Throws InvalidInput if the options are out of
  /// range.
  static std::size_t bytes_for(const Options& options);
  /// Throws as bytes_for() does, before allocating.
  explicit Bloom(const Options& options);
  /// Rebuilds a stored filter from its first layer, to which append_layer() adds the others. Both
  /// throw InvalidInput for anything that no filter could hold.
  Bloom(double error_rate, std::uint64_t expansion, const LayerView& first);
  void append_layer(const LayerView& layer);

  /// Never false for an item that was added.
  bool contains(const Hash& item) const;
  /// Whether the last layer is at its capacity and no other may follow.
  bool full() const;
  /// Requires !contains(item) and !full().
  void add(const Hash& item);
  /// The most bytes that adding `items` new items would allocate.
  std::size_t bytes_to_add(std::uint64_t items) const;

  double error_rate() const { return error_rate_; }
  std::uint64_t expansion() const { return expansion_; }
  /// Items added, which leaves out any that were mistaken for present.
  std::uint64_t size() const { return size_; }
  std::uint64_t capacity() const { return capacity_; }
  std::size_t layer_count() const { return layers_.size(); }
  LayerSummary layer(std::size_t index) const;
  /// Visits a layer's bits in order, a stretch at a time.
  void visit_bits(std::size_t index, FunctionRef<void(std::string_view)> visit) const;

  Kind kind() const override { return kKind; }
  std::string_view type_name() const override { return "MBbloom--"; }
  std::string_view encoding() const override { return "raw"; }
  std::size_t memory_usage() const override {
    return sizeof *this + layers_.size() * sizeof(Layer) + bit_bytes_;
  }
  std::unique_ptr<Object> clone() const override { return std::make_unique<Bloom>(*this); }

 private:
  struct Layer {
    bool contains(const Hash& item) const;

    BloomBits bits;
    std::uint64_t probes;
    std::uint64_t capacity;
  };

  void grow();
  void push_layer(Layer layer);

  double error_rate_;
  std::uint64_t expansion_;
  std::vector<Layer> layers_;  // all but the last are at their capacity
  std::uint64_t size_ = 0;
  std::uint64_t capacity_ = 0;
  std::size_t bit_bytes_ = 0;
};

}  // namespace cardis::types
