#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "cardis/base/buffer.h"
#include "cardis/base/copy_on_write.h"
#include "cardis/base/function_ref.h"
#include "cardis/types/object.h"

namespace cardis::types {

namespace roaring {
class Node;
}

/// An exact, compressed set of 64-bit ids. Ids that lie close together take two bytes each or far
/// less; scattered ones take many.
///
/// It is a tree of small Roaring bitmaps. Copying takes constant time: copies share the tree, and
/// an edit copies only the path to its id. One copy may be read while another is edited.
class Roaring {
 public:
  /// kDifference is the first operand without any of the others.
  enum class Operation { kAnd, kOr, kXor, kDifference };
  /// The two portable formats that Roaring libraries share.
  enum class Width { k32, k64 };
  using Operands = std::span<const Roaring* const>;
  using Sink = FunctionRef<void(std::string_view)>;

  Roaring();
  Roaring(const Roaring& other);
  Roaring& operator=(const Roaring& other);
  /// A moved-from set may only be assigned to or destroyed.
  Roaring(Roaring&& other) noexcept;
  Roaring& operator=(Roaring&& other) noexcept;
  ~Roaring();

  /// These return whether the set changed.
  bool add(std::uint64_t id);
  bool remove(std::uint64_t id);
  /// Adds every id of `other`. For more than two sets, combine() is faster.
  void add_all(const Roaring& other);

  bool contains(std::uint64_t id) const;
  std::uint64_t size() const;
  bool empty() const { return size() == 0; }
  std::optional<std::uint64_t> min() const;
  std::optional<std::uint64_t> max() const;
  /// Visits, in ascending order, up to `count` ids from rank `first` on.
  void for_each(FunctionRef<void(std::uint64_t)> visit, std::uint64_t first = 0,
                std::uint64_t count = UINT64_MAX) const;
  /// Heap bytes, in constant time. The library does not report them, so this is a close estimate.
  std::size_t memory_usage() const;

  /// With no operands the result is empty.
  static Roaring combine(Operation operation, Operands operands);
  /// The size of combine(), which for two operands is found without building it.
  static std::uint64_t combined_size(Operation operation, Operands operands);
  std::uint64_t intersection_size(const Roaring& other) const;

  /// Appends the portable format; equal sets give equal bytes. k32 requires 32-bit ids.
  void serialize(Buffer& out, Width width) const;
  /// Passes the same bytes to `sink` piece by piece, with a few megabytes of memory at most.
  void serialize(Sink sink, Width width) const;
  std::size_t serialized_size(Width width) const;
  /// Checks `bytes` in full, and throws InvalidInput with the cause.
  static Roaring deserialize(std::string_view bytes, Width width);

 private:
  explicit Roaring(CopyOnWrite<roaring::Node> root);
  static std::vector<const roaring::Node*> roots_of(Operands operands);

  CopyOnWrite<roaring::Node> root_;
};

/// A Roaring set as the value of a key, whose ids all fit `Id`.
template <std::unsigned_integral Id>
class RoaringValue final : public Object {
 public:
  static constexpr bool kWide = sizeof(Id) == sizeof(std::uint64_t);
  static constexpr Kind kKind = kWide ? Kind::kRoaring64 : Kind::kRoaring32;
  static constexpr Roaring::Width kWidth = kWide ? Roaring::Width::k64 : Roaring::Width::k32;

  explicit RoaringValue(Roaring ids = {}) : ids_(std::move(ids)) {}

  const Roaring& ids() const { return ids_; }
  Roaring& ids() { return ids_; }

  Kind kind() const override { return kKind; }
  std::string_view type_name() const override { return kWide ? "roaring64" : "roaring"; }
  std::string_view encoding() const override { return "roaring"; }
  std::size_t memory_usage() const override { return sizeof *this + ids_.memory_usage(); }
  std::unique_ptr<Object> clone() const override { return std::make_unique<RoaringValue>(ids_); }

 private:
  Roaring ids_;
};

}  // namespace cardis::types
