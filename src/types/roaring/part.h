#pragma once

#include <roaring/roaring.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "cardis/types/roaring/roaring.h"
#include "types/roaring/portable.h"

namespace cardis::types::roaring {

constexpr std::uint32_t high_half(std::uint64_t id) { return static_cast<std::uint32_t>(id >> 32); }
constexpr std::uint32_t low_half(std::uint64_t id) { return static_cast<std::uint32_t>(id); }

/// Some ids that share their high half: a CRoaring bitmap of the low halves, and the figures about
/// it that the library is too slow to give after every edit. This is the only class that calls the
/// library, which keeps ids in containers, one for each stretch of 65,536.
class Part {
 public:
  /// Parts of one set with the same high half, in order. None is empty.
  using Row = std::span<const Part* const>;

  explicit Part(std::uint32_t high = 0) : high_(high) { measure(); }
  Part(const Part& other);
  Part(Part&& other) noexcept { swap(other); }
  Part& operator=(Part other) noexcept {
    swap(other);
    return *this;
  }
  ~Part() { roaring_bitmap_clear(&bitmap_); }

  /// These take ids with this part's high half, and return whether it changed.
  bool add(std::uint64_t id);
  bool remove(std::uint64_t id);
  /// Adds the containers of `other` that hold ids from `first` to `last`.
  void add_all(const Part& other, std::uint64_t first, std::uint64_t last);

  std::uint32_t high() const { return high_; }
  bool contains(std::uint64_t id) const {
    return high_half(id) == high_ && roaring_bitmap_contains(&bitmap_, low_half(id));
  }
  std::uint64_t size() const { return size_; }
  std::size_t memory_usage() const { return bytes_; }
  /// These require ids.
  std::uint64_t min() const { return whole_id(roaring_bitmap_minimum(&bitmap_)); }
  std::uint64_t max() const { return whole_id(roaring_bitmap_maximum(&bitmap_)); }
  /// Where the first container starts that could hold an id above `id`, which is below max().
  std::uint64_t container_after(std::uint64_t id) const;
  /// The ranks must exist.
  void for_each(FunctionRef<void(std::uint64_t)> visit, std::uint64_t first,
                std::uint64_t count) const;

  /// Whether copying it would take too long for one edit.
  bool oversized() const {
    return container_count() > kMaxContainers || (bytes_ > kMaxBytes && container_count() > 1);
  }
  /// Removes and returns the upper half of two or more containers.
  Part split();
  /// Where its first container starts.
  std::uint64_t start() const { return start_of(0); }

  /// `rows` has one row for each operand, all with the same high half. The result may be oversized.
  static Part combine(Roaring::Operation operation, std::span<const Row> rows);
  /// `other` must have the same high half.
  std::uint64_t intersection_size(const Part& other) const {
    return roaring_bitmap_and_cardinality(&bitmap_, &other.bitmap_);
  }

  /// Lends `writer` the containers.
  void serialize(portable::Writer& writer) const;
  /// Reads a bitmap from the front of `rest`. The result may be oversized.
  static Part deserialize(std::uint32_t high, std::string_view& rest);

 private:
  static constexpr std::size_t kMaxContainers = 256;
  static constexpr std::size_t kMaxBytes = std::size_t{40} << 10;

  class JoinedRow;

  /// Takes over what the library returned.
  Part(std::uint32_t high, roaring_bitmap_t* bitmap);
  static Part unite(std::span<const Row> rows, std::span<const roaring_bitmap_t*> bitmaps);

  std::uint64_t whole_id(std::uint32_t low) const { return std::uint64_t{high_} << 32 | low; }
  std::size_t container_count() const { return bitmap_.high_low_container.size; }
  std::uint64_t start_of(std::size_t container) const {
    return whole_id(std::uint32_t{bitmap_.high_low_container.keys[container]} << 16);
  }
  /// How many containers start at or below `id`.
  std::size_t containers_through(std::uint64_t id) const;
  void count_edit();
  void measure();
  void swap(Part& other) noexcept;

  roaring_bitmap_t bitmap_{};
  std::uint64_t size_ = 0;
  std::size_t bytes_ = 0;
  std::uint32_t edits_until_tidy_ = 0;
  std::uint32_t high_ = 0;
};

}  // namespace cardis::types::roaring
