#include "cardis/types/uv/bucket_index.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace cardis::types::uv {
namespace {

/// A bucket with its count of owners, and two words in a page that may be half empty.
constexpr std::size_t kBytesPerBucket = sizeof(Bucket) + 5 * sizeof(void*);

template <class Slots>
Tally tally_of(const Slots& slots) {
  Tally tally;
  for (const auto& slot : slots) tally += Tally::of(*slot.bucket);
  return tally;
}

}  // namespace

Tally Tally::of(const Bucket& bucket) {
  return {1, bucket.is_exact() ? 0U : 1U, kBytesPerBucket + bucket.memory_usage()};
}

Tally& Tally::operator+=(const Tally& other) {
  return *this = {buckets + other.buckets, sketches + other.sketches, bytes + other.bytes};
}

Tally& Tally::operator-=(const Tally& other) {
  return *this = {buckets - other.buckets, sketches - other.sketches, bytes - other.bytes};
}

BucketIndex::Page::Page(Slots listed)
    : first(listed.front().start),
      last(listed.back().start),
      tally(tally_of(listed)),
      slots(std::in_place, std::move(listed)) {}

std::span<const BucketIndex::Slot> BucketIndex::Page::within(Interval wanted) const {
  const auto from = std::ranges::lower_bound(*slots, wanted.start, {}, &Slot::start);
  return {from, std::ranges::lower_bound(from, slots->end(), wanted.end, {}, &Slot::start)};
}

BucketIndex::Page BucketIndex::Page::split_off(std::span<const Slot> part) {
  const std::ptrdiff_t offset = part.data() - slots->data();
  Slots& own = slots.edit();
  const auto from = own.begin() + offset;
  const auto to = from + std::ssize(part);
  Page other(Slots(std::make_move_iterator(from), std::make_move_iterator(to)));
  own.erase(from, to);
  if (own.capacity() > 2 * own.size()) own.shrink_to_fit();
  first = own.front().start;
  last = own.back().start;
  tally -= other.tally;
  return other;
}

const Bucket* BucketIndex::oldest() const {
  return pages_.empty() ? newest() : &*pages_.front().slots->front().bucket;
}

const Bucket* BucketIndex::paged_at_or_before(Millis instant) const {
  const auto later_page = std::ranges::upper_bound(pages_, instant, {}, &Page::first);
  if (later_page == pages_.begin()) return nullptr;
  const Slots& slots = *std::prev(later_page)->slots;
  return &*std::prev(std::ranges::upper_bound(slots, instant, {}, &Slot::start))->bucket;
}

const Bucket* BucketIndex::after(Millis instant) const {
  if (!newest_ || newest_->start <= instant) return nullptr;
  const auto page = std::ranges::upper_bound(pages_, instant, {}, &Page::last);
  if (page == pages_.end()) return newest();
  return &*std::ranges::upper_bound(*page->slots, instant, {}, &Slot::start)->bucket;
}

Interval BucketIndex::starts_of(Interval range) const {
  if (range.end <= range.start) return {range.start, range.start};
  const Bucket* first = at_or_before(range.start);
  if (first && first->span().contains(range.start)) range.start = first->span().start;
  return range;
}

std::span<const BucketIndex::Page> BucketIndex::pages_for(Interval starts) const {
  const auto from = std::ranges::lower_bound(pages_, starts.start, {}, &Page::last);
  return {from, std::ranges::lower_bound(from, pages_.end(), starts.end, {}, &Page::first)};
}

Tally BucketIndex::tally(Interval range) const {
  const Interval starts = starts_of(range);
  Tally tally;
  for (const Page& page : pages_for(starts)) {
    tally += page.is_within(starts) ? page.tally : tally_of(page.within(starts));
  }
  if (newest_ && starts.contains(newest_->start)) tally += Tally::of(*newest());
  return tally;
}

void BucketIndex::for_each(Interval range, FunctionRef<void(const Bucket&)> visit) const {
  const Interval starts = starts_of(range);
  for (const Page& page : pages_for(starts)) {
    for (const Slot& slot : page.within(starts)) visit(*slot.bucket);
  }
  if (newest_ && starts.contains(newest_->start)) visit(*newest());
}

void BucketIndex::insert(Bucket bucket) {
  tally_ += Tally::of(bucket);
  Slot slot{bucket.span().start, CopyOnWrite<Bucket>(std::in_place, std::move(bucket))};
  if (!newest_) {
    newest_ = std::move(slot);
    return;
  }
  if (slot.start > newest_->start) std::swap(slot, *newest_);
  insert_in_page(std::move(slot));
}

void BucketIndex::insert_in_page(Slot slot) {
  // Buckets that come in order leave full pages behind them.
  auto page = std::ranges::lower_bound(pages_, slot.start, {}, &Page::last);
  if (page == pages_.end()) {
    if (pages_.empty() || pages_.back().tally.buckets == kPageSize) {
      pages_.emplace_back(Slots{std::move(slot)});
      return;
    }
    --page;
  } else if (page->tally.buckets == kPageSize) {
    Page newer_half = page->split_off(std::span(*page->slots).subspan(kPageSize / 2));
    page = pages_.insert(std::next(page), std::move(newer_half));
    if (slot.start < page->first) --page;
  }
  page->first = std::min(page->first, slot.start);
  page->last = std::max(page->last, slot.start);
  page->tally += Tally::of(*slot.bucket);
  Slots& slots = page->slots.edit();
  const auto position = std::ranges::lower_bound(slots, slot.start, {}, &Slot::start);
  slots.insert(position, std::move(slot));
}

void BucketIndex::edit(Millis start, FunctionRef<void(Bucket&)> change) {
  // Returns what the tally gained, modulo 2^64.
  const auto apply = [&](Slot& slot) {
    const Tally before = Tally::of(*slot.bucket);
    change(slot.bucket.edit());
    Tally gain = Tally::of(*slot.bucket);
    tally_ += gain -= before;
    return gain;
  };
  if (start == newest_->start) {
    apply(*newest_);
    return;
  }
  Page& page = *std::ranges::lower_bound(pages_, start, {}, &Page::last);
  page.tally += apply(*std::ranges::lower_bound(page.slots.edit(), start, {}, &Slot::start));
}

BucketIndex BucketIndex::extract(Interval range) {
  const Interval starts = starts_of(range);
  BucketIndex taken;
  if (newest_ && starts.contains(newest_->start)) {
    taken.tally_ = Tally::of(*newest());
    taken.newest_ = std::exchange(newest_, std::nullopt);
  }
  for (Page& page : pages_) {
    if (page.is_within(starts)) {
      taken.pages_.push_back(page);
    } else if (page.first < starts.end && page.last >= starts.start) {
      const std::span<const Slot> part = page.within(starts);
      if (!part.empty()) taken.pages_.push_back(page.split_off(part));
    }
  }
  std::erase_if(pages_, [&](const Page& page) { return page.is_within(starts); });
  for (const Page& page : taken.pages_) taken.tally_ += page.tally;
  tally_ -= taken.tally_;
  if (!newest_) promote_newest();
  if (!taken.newest_) taken.promote_newest();
  return taken;
}

void BucketIndex::promote_newest() {
  if (pages_.empty()) return;
  Page& page = pages_.back();
  newest_ = page.slots->back();
  if (page.tally.buckets == 1) return pages_.pop_back();
  page.split_off(std::span(*page.slots).last(1));
}

}  // namespace cardis::types::uv
