#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace cardis::types {

/// The buckets of a linear hash table, which grows and shrinks one bucket at a time and so never
/// pauses to rehash. A bucket holds the hashes whose low bits spell its index. Buckets are kept in
/// pages, so the directory itself is never copied whole either.
template <class Bucket>
class BucketDirectory {
 public:
  BucketDirectory() { push(); }

  std::size_t size() const { return size_; }
  const Bucket& operator[](std::size_t index) const { return pages_[index / kPage][index % kPage]; }
  Bucket& operator[](std::size_t index) { return pages_[index / kPage][index % kPage]; }

  std::size_t index_of(std::uint64_t hash) const {
    const std::size_t index = hash & mask_;
    return index < size_ ? index : index & mask_ >> 1;
  }

  /// Adds a bucket. Returns the one bucket whose content must now be placed again by index_of().
  std::size_t grow() {
    push();
    return (size_ - 1) & mask_ >> 1;
  }

  /// Removes the last of two or more buckets. Its content belongs at index_of(size()).
  Bucket shrink() {
    Bucket last = std::move(pages_.back().back());
    pages_.back().pop_back();
    if (pages_.back().empty()) pages_.pop_back();
    set_size(size_ - 1);
    return last;
  }

  /// Heap bytes, without what the buckets point to.
  std::size_t memory_usage() const {
    return pages_.capacity() * sizeof(pages_[0]) +
           ((pages_.size() - 1) * kPage + pages_.back().capacity()) * sizeof(Bucket);
  }

 private:
  static constexpr std::size_t kPage = 1024;

  void push() {
    if (size_ % kPage == 0) pages_.emplace_back();
    pages_.back().emplace_back();
    set_size(size_ + 1);
  }
  void set_size(std::size_t size) {
    size_ = size;
    mask_ = std::bit_ceil(size) - 1;
  }

  std::vector<std::vector<Bucket>> pages_;
  std::size_t size_ = 0;
  std::size_t mask_ = 0;
};

}  // namespace cardis::types
