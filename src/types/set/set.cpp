#include "cardis/types/set/set.h"

#include <algorithm>
#include <bit>

#include "cardis/base/prefetch.h"
#include "cardis/base/random.h"

namespace cardis::types {
namespace {

// Bounds on the mean number of members in a bucket.
constexpr std::size_t kSetMaxLoad = 16;
constexpr std::size_t kSetMinLoad = 6;
// Redis scans a set this small in one call, and some callers count on it.
constexpr std::size_t kScannedAtOnce = 128;

}  // namespace

bool Set::add(const HashedMember& member) {
  if (contains(member)) return false;
  add_absent(member);
  return true;
}

void Set::add_absent(const HashedMember& member) {
  while (bucket_for(member).size() == SetBucket::kMaxSize) split_one_bucket();
  SetBucket& bucket = buckets_.edit(buckets_.index_of(member.hash));
  const std::size_t old_capacity = bucket.capacity();
  bucket.add(member);
  member_bytes_ += bucket.capacity() - old_capacity + SetBucket::outside_bytes(member.bytes);
  fullest_bucket_ = std::max(fullest_bucket_, bucket.size());
  if (++size_ > buckets_.size() * kSetMaxLoad) split_one_bucket();
}

bool Set::remove(const HashedMember& member) {
  SetBucket& bucket = buckets_.edit(buckets_.index_of(member.hash));
  const std::size_t old_capacity = bucket.capacity();
  if (!bucket.remove(member)) return false;
  member_bytes_ -= old_capacity - bucket.capacity() + SetBucket::outside_bytes(member.bytes);
  if (--size_ < (buckets_.size() - 1) * kSetMinLoad) merge_one_bucket();
  return true;
}

void Set::reserve(std::size_t count) {
  while (count > buckets_.size() * kSetMaxLoad) buckets_.grow();
}

void Set::split_one_bucket() {
  const std::size_t from = buckets_.grow();
  const std::size_t to = buckets_.size() - 1;
  member_bytes_ -= buckets_[from].capacity();
  buckets_.edit(from).split(to - from, buckets_.edit(to));
  member_bytes_ += buckets_[from].capacity() + buckets_[to].capacity();
  buckets_[buckets_.index_of(from + 1)].prefetch();  // the next to be split
}

void Set::merge_one_bucket() {
  const std::size_t index = buckets_.last_split();
  if (buckets_[index].size() + buckets_[buckets_.size() - 1].size() > SetBucket::kMaxSize) return;
  SetBucket& into = buckets_.edit(index);
  SetBucket last = buckets_.shrink();
  member_bytes_ -= last.capacity() + into.capacity();
  into.absorb(std::move(last));
  member_bytes_ += into.capacity();
  fullest_bucket_ = std::max(fullest_bucket_, into.size());
}

void Set::prefetch(std::span<const HashedMember> members) const {
  prefetch_line(&fullest_bucket_);  // this object spans two cache lines
  for (const HashedMember& member : members) prefetch_line(&bucket_for(member));
  for (const HashedMember& member : members) bucket_for(member).prefetch();
}

void Set::for_each(Visit visit) const {
  for (std::size_t i = 0; i < buckets_.size(); ++i) {
    if (i + kBucketsAhead < buckets_.size()) buckets_[i + kBucketsAhead].prefetch();
    buckets_[i].for_each(visit);
  }
}

/// Visits the members whose hashes equal `slice` modulo `slices`, a power of two, and counts them.
std::size_t Set::visit_slice(std::uint64_t slice, std::uint64_t slices, Visit visit) const {
  std::size_t visited = 0;
  for (std::uint64_t i = buckets_.index_of(slice); i < buckets_.size(); i += slices) {
    buckets_[i].for_each([&](std::string_view member) {
      if (slices > buckets_.size() && (table_hash(member) & (slices - 1)) != slice) return;
      visit(member);
      ++visited;
    });
  }
  return visited;
}

// A scan cuts the hashes into a power-of-two number of slices by their low bits, and keeps that
// number to its end, so resizing cannot disturb it. The cursor is that number plus the next slice.
// In this order, unlike that of the high bits, any stretch of a scan is spread evenly over buckets:
// copying it to another set, or removing it from this one, makes none of them long.
std::uint64_t Set::scan(std::uint64_t cursor, std::size_t count, Visit visit) const {
  if (cursor == 0) cursor = size_ <= kScannedAtOnce ? 1 : std::bit_floor(buckets_.size());
  const std::uint64_t slices = std::bit_floor(cursor);
  std::uint64_t slice = cursor - slices;
  // A made-up cursor can name far more slices than there are members.
  count = std::min(count, 2 * size_ + kScannedAtOnce);
  for (std::size_t work = 0; work < count && slice < slices; ++slice) {
    work += std::max<std::size_t>(1, visit_slice(slice, slices, visit));
  }
  return slice == slices ? 0 : slices + slice;
}

std::string_view Set::random_member() const {
  while (true) {
    const SetBucket& bucket = buckets_[random_below(buckets_.size())];
    const std::size_t index = random_below(std::min(fullest_bucket_, size_));
    if (index < bucket.size()) return bucket[index];
  }
}

std::vector<std::string_view> Set::sample(std::size_t count) const {
  std::vector<std::string_view> members;
  if (count > size_ / 8) {
    members.reserve(size_);
    for_each([&](std::string_view member) { members.push_back(member); });
    if (count >= size_) return members;
    for (std::size_t i = 0; i < count; ++i) {
      std::swap(members[i], members[i + random_below(size_ - i)]);
    }
    members.resize(count);
    return members;
  }
  Set drawn;
  while (members.size() < count) {
    if (const std::string_view member = random_member(); drawn.add(member)) {
      members.push_back(member);
    }
  }
  return members;
}

}  // namespace cardis::types
