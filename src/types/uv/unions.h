#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cardis/types/roaring/roaring.h"
#include "cardis/types/uv/bucket.h"

// Counting the distinct ids in several buckets, in the way that suits each kind of bucket.
namespace cardis::types::uv {

using BucketList = std::span<const Bucket* const>;

/// The buckets of a list from index `first` up to `stop`. In a run of windows, neither ever falls.
struct Window {
  BucketList of(BucketList buckets) const { return buckets.subspan(first, stop - first); }
  bool operator==(const Window&) const = default;

  std::size_t first;
  std::size_t stop;
};

/// The union of approximate buckets, as a sketch of their precision or less.
class SketchUnion {
 public:
  explicit SketchUnion(int precision)
      : precision_(precision), registers_(std::size_t{1} << precision) {}

  void add(BucketList buckets);
  void add(const SketchUnion& other);
  std::uint64_t count() const;
  std::span<const std::uint8_t> registers() const { return registers_; }

 private:
  int precision_;
  std::vector<std::uint8_t> registers_;
};

/// The union of EXACT buckets.
class NumberUnion {
 public:
  void add(BucketList buckets);
  void add(const NumberUnion& other) { ids_.add_all(other.ids_); }
  std::uint64_t count() const { return ids_.size(); }
  const Roaring& ids() const { return ids_; }

 private:
  Roaring ids_;
};

/// For buckets that all hold hashes.
std::uint64_t count_hashes(BucketList buckets);

/// Each of these counts the ids in every window, at a cost per bucket and window that does not
/// depend on how wide the windows are. No window is empty.
std::vector<std::uint64_t> count_hash_windows(BucketList buckets, std::span<const Window> windows);
std::vector<std::uint64_t> count_sketch_windows(BucketList buckets, std::span<const Window> windows,
                                                int precision);
std::vector<std::uint64_t> count_number_windows(BucketList buckets,
                                                std::span<const Window> windows);

}  // namespace cardis::types::uv
