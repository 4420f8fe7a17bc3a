#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "cardis/base/block_pool.h"
#include "cardis/types/roaring/roaring.h"
#include "cardis/types/uv/zone.h"

namespace cardis::types::uv {

/// In place of a precision: ids are 64-bit numbers, and all are kept.
inline constexpr int kExact = 0;

/// What a bucket is given for an id: its hash or, if exact, its value.
using Id = std::uint64_t;

/// Throws InvalidInput if the precision is kExact and `text` is not a number.
Id to_id(std::string_view text, int precision);

/// The ids seen in one interval. An approximate bucket keeps their hashes while it is small, and
/// turns into a sketch when it is not. A sketch that is merged in brings no hashes, so the bucket
/// then lists its registers for as long as few are set.
class Bucket {
 public:
  /// Ascending, and no more than max_hashes().
  using Hashes = std::vector<Id>;
  /// The registers above zero, ascending, each as its index times 256 plus its value. No more than
  /// max_sparse().
  using SparseSketch = std::vector<std::uint32_t>;
  /// Packed registers. Those from malloc would lie whole pages apart, and so compete for the same
  /// cache sets when a union reads them side by side.
  using Sketch = std::vector<std::uint8_t, BlockAllocator<std::uint8_t>>;
  using Content = std::variant<Hashes, SparseSketch, Sketch, Roaring>;

  /// Hashes never take more bytes than the sketch that replaces them.
  static std::size_t max_hashes(int precision);
  /// Enough for a sketch that Redis would keep sparse, and smaller than the packed form.
  static std::size_t max_sparse(int precision);

  Bucket(Interval span, int precision);
  /// Throws InvalidInput unless a bucket of this precision could have come to hold `content`.
  Bucket(Interval span, int precision, Content content);

  Interval span() const { return span_; }
  int precision() const { return precision_; }

  /// Exactly one of these is not null.
  const Hashes* hashes() const { return std::get_if<Hashes>(&content_); }
  const SparseSketch* sparse_sketch() const { return std::get_if<SparseSketch>(&content_); }
  const Sketch* sketch() const { return std::get_if<Sketch>(&content_); }
  const Roaring* numbers() const { return std::get_if<Roaring>(&content_); }

  /// Whether the ids themselves are known, and not only a sketch of them.
  bool is_exact() const { return !sketch() && !sparse_sketch(); }

  /// Whether add() would change nothing.
  bool covers(Id id) const;
  /// Starts to fetch what covers() will read.
  void prefetch(Id id) const;
  void add(std::span<const Id> ids);

  /// Whether merge() would change nothing.
  bool covers(std::span<const std::uint8_t> registers) const;
  /// Takes a byte for each register, at this bucket's precision, and makes the bucket a sketch.
  void merge(std::span<const std::uint8_t> registers);

  /// Raises `registers`, a byte each and of no higher precision, to cover this approximate bucket.
  void raise(std::span<std::uint8_t> registers) const;

  /// Heap bytes beyond sizeof(Bucket), in constant time.
  std::size_t memory_usage() const;

 private:
  void add_hash(Hashes& hashes, Id id);
  void add_register(SparseSketch& entries, Id id);
  /// Turns the bucket, which is full, into the next larger form, and adds `id`.
  void overflow(Id id);
  /// Takes the sparse form if no more than `sparse_limit` registers are set.
  void become_sketch(std::span<const std::uint8_t> registers, std::size_t sparse_limit);
  std::vector<std::uint8_t> unpacked() const;

  Interval span_;
  int precision_;
  Content content_;
};

/// Raises `registers` to what the ids behind `source`, of no lower precision, would have made them.
void fold_registers(std::span<std::uint8_t> registers, std::span<const std::uint8_t> source);

}  // namespace cardis::types::uv
