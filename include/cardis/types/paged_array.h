#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "cardis/base/copy_on_write.h"

namespace cardis::types {

/// An array that can be copied, and can grow, in a moment at any size.
///
/// Up to kFlatBytes it is flat: a plain vector. Beyond that the elements lie in pages of
/// kPageBytes, and the pages in groups. Copies of the array share both, and an edit copies only the
/// group and the page that it touches. Pages that were never edited are blank, and take no memory.
///
/// One array may be read by many threads while its copies are edited by others.
template <class Element, std::size_t kPageBytes, std::size_t kFlatBytes>
class PagedArray {
 public:
  PagedArray() = default;
  /// Elements are value-initialised.
  explicit PagedArray(std::size_t size) : size_(size) {
    if (size <= kFlatSize) {
      storage_ = Flat(size);
    } else {
      storage_ = Groups(divide_up(size, kGroupSize), blank<Group>());
    }
  }

  std::size_t size() const { return size_; }

  const Element& operator[](std::size_t index) const {
    if (const Flat* flat = std::get_if<Flat>(&storage_)) return (*flat)[index];
    const auto [group, page, offset] = place_of(index);
    return (*groups()[group]->pages[page])[offset];
  }
  /// The elements from `index` on that are adjacent in memory, as they also are after edit(index).
  std::span<const Element> stretch_from(std::size_t index) const {
    const std::size_t in_page = is_flat() ? size_ : kPageSize - index % kPageSize;
    return {&(*this)[index], std::min(in_page, size_ - index)};
  }

  /// Ends the life of references that operator[] gave into the same page. The result must not be
  /// written through once the array has been copied.
  Element& edit(std::size_t index) {
    if (Flat* flat = std::get_if<Flat>(&storage_)) return (*flat)[index];
    const auto [group, page, offset] = place_of(index);
    CopyOnWrite<Group>& handle = groups()[group];
    if (handle.is_shared() || !handle->is_unshared(page)) [[unlikely]] {
      unshare(handle, page);
    }
    return const_cast<Element&>((*handle->pages[page])[offset]);
  }

  void push_back(Element element) {
    if (is_flat() && size_ == kFlatSize) move_to_pages();
    if (Flat* flat = std::get_if<Flat>(&storage_)) {
      flat->push_back(std::move(element));
    } else {
      if (size_ == groups().size() * kGroupSize) groups().push_back(blank<Group>());
      edit(size_) = std::move(element);
    }
    ++size_;
  }

  Element pop_back() {
    Element last = std::exchange(edit(size_ - 1), {});
    --size_;
    if (Flat* flat = std::get_if<Flat>(&storage_)) {
      flat->pop_back();
    } else if (size_ % kGroupSize == 0) {
      groups().pop_back();
    } else if (size_ % kPageSize == 0) {
      reset_page(size_);
    }
    return last;
  }

  /// Makes the page that holds `index` blank again. The array must not be flat.
  void reset_page(std::size_t index) {
    const Place place = place_of(index);
    Group& group = groups()[place.group].edit();
    group.pages[place.page] = blank<Page>();
    group.unshared.fetch_and(~(std::uint64_t{1} << place.page), std::memory_order_relaxed);
  }

  /// Heap bytes as if no page were shared or blank, without what the elements point to.
  std::size_t memory_usage() const {
    if (const Flat* flat = std::get_if<Flat>(&storage_)) return flat->capacity() * sizeof(Element);
    return divide_up(size_, kPageSize) * kPageBytes +
           groups().size() * (sizeof(Group) + sizeof(CopyOnWrite<Group>));
  }

 private:
  // A page leaves room for its count of owners, so that allocators do not round it up.
  static constexpr std::size_t kPageSize = (kPageBytes - sizeof(std::size_t)) / sizeof(Element);
  static constexpr std::size_t kGroupPages = 32;
  static constexpr std::size_t kGroupSize = kGroupPages * kPageSize;
  static constexpr std::size_t kFlatSize = kFlatBytes / sizeof(Element);

  using Page = std::array<Element, kPageSize>;

  struct Group {
    Group() : Group(std::make_index_sequence<kGroupPages>()) {}
    Group(const Group& other) : pages(other.pages) {
      other.unshared.store(0, std::memory_order_relaxed);
    }

    bool is_unshared(std::size_t page) const {
      return (unshared.load(std::memory_order_relaxed) >> page & 1) != 0;
    }

    std::array<CopyOnWrite<Page>, kGroupPages> pages;
    /// A bit for each page known to have no other owner: asking the page would cost every edit a
    /// cache miss. Whoever copies the group clears them before letting go of it, so its last owner
    /// sees that.
    mutable std::atomic<std::uint64_t> unshared = 0;

   private:
    template <std::size_t... kEach>
    explicit Group(std::index_sequence<kEach...>) : pages{(void(kEach), blank<Page>())...} {}
  };

  using Flat = std::vector<Element>;
  using Groups = std::vector<CopyOnWrite<Group>>;

  template <class Piece>
  static const CopyOnWrite<Piece>& blank() {
    static const CopyOnWrite<Piece> kBlank(std::in_place);
    return kBlank;
  }

  struct Place {
    std::size_t group;
    std::size_t page;
    std::size_t offset;
  };
  static Place place_of(std::size_t index) {
    const std::size_t page = index / kPageSize;
    return {page / kGroupPages, page % kGroupPages, index % kPageSize};
  }
  /// Kept out of line, so that edit() is small enough to inline.
  [[gnu::noinline]] static void unshare(CopyOnWrite<Group>& handle, std::size_t page) {
    Group& group = handle.edit();
    group.pages[page].edit();
    group.unshared.fetch_or(std::uint64_t{1} << page, std::memory_order_relaxed);
  }
  static std::size_t divide_up(std::size_t a, std::size_t b) { return (a + b - 1) / b; }

  bool is_flat() const { return std::holds_alternative<Flat>(storage_); }
  const Groups& groups() const { return std::get<Groups>(storage_); }
  Groups& groups() { return std::get<Groups>(storage_); }

  void move_to_pages() {
    PagedArray paged(size_ + 1);
    for (std::size_t i = 0; i < size_; i += kPageSize) paged.edit(i);  // may throw; moves do not
    for (std::size_t i = 0; i < size_; ++i) paged.edit(i) = std::move(edit(i));
    storage_ = std::move(paged.storage_);
  }

  std::variant<Flat, Groups> storage_;
  std::size_t size_ = 0;
};

}  // namespace cardis::types
