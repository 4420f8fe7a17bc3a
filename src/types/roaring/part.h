#pragma once

#include <roaring/roaring.h>

#include <map>
#include <memory>

#include "cardis/types/roaring/roaring.h"

namespace cardis::types {

/// The ids that share their high 32 bits: a CRoaring bitmap, and the figures about it that the
/// library is too slow to give after every edit. This is the only class that calls the library.
class Roaring::Part {
 public:
  using Group = std::span<const Part* const>;

  Part() : Part(roaring_bitmap_create()) {}
  Part(const Part& other);
  Part(Part&&) = default;

  bool add(std::uint32_t id);
  bool remove(std::uint32_t id);
  void add_all(const Part& other);

  bool contains(std::uint32_t id) const { return roaring_bitmap_contains(bitmap_.get(), id); }
  std::uint64_t size() const { return size_; }
  std::uint32_t min() const { return roaring_bitmap_minimum(bitmap_.get()); }
  std::uint32_t max() const { return roaring_bitmap_maximum(bitmap_.get()); }
  /// The ranks must exist.
  void for_each(FunctionRef<void(std::uint32_t)> visit, std::uint64_t first,
                std::uint64_t count) const;
  std::size_t memory_usage() const { return bytes_; }

  /// `parts` must not be empty, nor any of them.
  static Part combine(Operation operation, Group parts);
  std::uint64_t intersection_size(const Part& other) const {
    return roaring_bitmap_and_cardinality(bitmap_.get(), other.bitmap_.get());
  }

  void serialize(Buffer& out, Buffer& scratch) const;
  /// Reads a bitmap from the front of `rest`.
  static Part deserialize(std::string_view& rest);

 private:
  struct Free {
    void operator()(roaring_bitmap_t* bitmap) const { roaring_bitmap_free(bitmap); }
  };

  explicit Part(roaring_bitmap_t* bitmap);
  static Part unite(Group parts);
  std::size_t container_count() const { return bitmap_->high_low_container.size; }
  void count_edit();
  void measure();

  std::unique_ptr<roaring_bitmap_t, Free> bitmap_;
  std::uint64_t size_ = 0;
  std::size_t bytes_ = 0;
  std::size_t edits_until_tidy_ = 0;
};

/// Never holds an empty part.
struct Roaring::Parts : std::map<std::uint32_t, Part> {};

}  // namespace cardis::types
