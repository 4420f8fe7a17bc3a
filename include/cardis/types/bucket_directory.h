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
  const Bucket& operator[](std::size_t index) const {
    return index < kPage ? first_page_[index] : later_pages_[index / kPage - 1][index % kPage];
  }
  Bucket& operator[](std::size_t index) { return const_cast<Bucket&>(std::as_const(*this)[index]); }

  std::size_t index_of(std::uint64_t hash) const {
    // A bucket that has not been split off yet is still part of the one without its top bit.
    return hash & mask_ >> ((hash & mask_) >= size_ ? 1 : 0);
  }

  /// Adds a bucket. Returns the one bucket whose content must now be placed again by index_of().
  std::size_t grow() {
    push();
    return (size_ - 1) & mask_ >> 1;
  }

  /// Removes the last of two or more buckets. Its content belongs at index_of(size()).
  Bucket shrink() {
    Bucket last = std::move(last_page().back());
    last_page().pop_back();
    if (last_page().empty()) later_pages_.pop_back();
    set_size(size_ - 1);
    return last;
  }

  /// Heap bytes, without what the buckets point to.
  std::size_t memory_usage() const {
    const std::size_t slots = later_pages_.empty()
                                  ? first_page_.capacity()
                                  : later_pages_.size() * kPage + later_pages_.back().capacity();
    return later_pages_.capacity() * sizeof(Page) + slots * sizeof(Bucket);
  }

 private:
  using Page = std::vector<Bucket>;
  static constexpr std::size_t kPage = 1024;

  Page& last_page() { return later_pages_.empty() ? first_page_ : later_pages_.back(); }
  void push() {
    if (last_page().size() == kPage) later_pages_.emplace_back();
    last_page().emplace_back();
    set_size(size_ + 1);
  }
  void set_size(std::size_t size) {
    size_ = size;
    mask_ = std::bit_ceil(size) - 1;
  }

  std::size_t size_ = 0;
  std::size_t mask_ = 0;
  Page first_page_;  // kept apart, so that small tables are one pointer nearer
  std::vector<Page> later_pages_;
};

}  // namespace cardis::types
