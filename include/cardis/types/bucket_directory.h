#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "cardis/types/paged_array.h"

namespace cardis::types {

/// The buckets of a linear hash table, which grows and shrinks one bucket at a time and so never
/// pauses to rehash. A bucket holds the hashes whose low bits spell its index. Copies of a large
/// directory share their buckets, a few dozen to a page, as PagedArray describes.
template <class Bucket>
class BucketDirectory {
 public:
  BucketDirectory() : buckets_(1) {}

  std::size_t size() const { return buckets_.size(); }
  const Bucket& operator[](std::size_t index) const { return buckets_[index]; }
  Bucket& edit(std::size_t index) { return buckets_.edit(index); }

  std::size_t index_of(std::uint64_t hash) const {
    // A bucket that has not been split off yet is still part of the one without its top bit.
    return hash & mask_ >> ((hash & mask_) >= size() ? 1 : 0);
  }

  /// Adds a bucket. Returns the one bucket whose content must now be placed again by index_of().
  std::size_t grow() {
    buckets_.push_back({});
    mask_ = std::bit_ceil(size()) - 1;
    return last_split();
  }

  /// The bucket from which the last of two or more was split.
  std::size_t last_split() const { return (size() - 1) & mask_ >> 1; }

  /// Removes the last of two or more buckets. Its content belongs in what was last_split().
  Bucket shrink() {
    Bucket last = buckets_.pop_back();
    mask_ = std::bit_ceil(size()) - 1;
    return last;
  }

  /// Heap bytes, without what the buckets point to.
  std::size_t memory_usage() const { return buckets_.memory_usage(); }

 private:
  PagedArray<Bucket, 1024, 1024 * sizeof(Bucket)> buckets_;
  std::size_t mask_ = 0;
};

}  // namespace cardis::types
