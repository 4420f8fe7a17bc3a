#include <algorithm>
#include <array>
#include <utility>

#include "cardis/base/prefetch.h"
#include "cardis/types/set/set.h"

// Members are looked up in batches, so that the cache misses of a batch overlap.
namespace cardis::types {
namespace {

constexpr std::size_t kSetBatch = 48;
constexpr std::size_t kBytesThatStayCached = 128 * 1024;

/// Each set once, smallest first.
std::vector<const Set*> distinct_by_size(Set::Operands sets) {
  std::vector<const Set*> sorted(sets.begin(), sets.end());
  std::ranges::sort(sorted, {}, [](const Set* set) { return std::pair(set->size(), set); });
  sorted.erase(std::ranges::unique(sorted).begin(), sorted.end());
  return sorted;
}

}  // namespace

void Set::for_each_batch(FunctionRef<bool(std::span<HashedMember>)> take) const {
  std::vector<HashedMember> batch;
  batch.reserve(std::min(size_, kSetBatch + fullest_bucket_));
  for (std::size_t i = 0; i < buckets_.size(); ++i) {
    if (i + kBucketsAhead < buckets_.size()) buckets_[i + kBucketsAhead].prefetch();
    buckets_[i].for_each([&](std::string_view member) { batch.emplace_back(member); });
    if (batch.size() < kSetBatch && i + 1 < buckets_.size()) continue;
    if (!take(batch)) return;
    batch.clear();
  }
}

void Set::look_up_many(const Set* set, std::span<const std::string_view> members,
                       FunctionRef<const Set*(const HashedMember&)> visit) {
  // Each member is hashed, then has its bucket fetched, then is visited, some steps apart.
  constexpr std::size_t kLag = 6;
  std::array<HashedMember, 16> ring;
  const auto at = [&](std::size_t i) -> HashedMember& { return ring[i % ring.size()]; };
  for (std::size_t i = 0; i < members.size() + 2 * kLag; ++i) {
    if (i < members.size()) prefetch_line(&set->bucket_for(at(i) = HashedMember(members[i])));
    if (i >= kLag && i - kLag < members.size()) set->bucket_for(at(i - kLag)).prefetch();
    if (i >= 2 * kLag) set = visit(at(i - 2 * kLag));
  }
}

std::span<HashedMember> Set::filter(std::span<HashedMember> members, bool present) const {
  if (member_bytes_ > kBytesThatStayCached) prefetch(members);
  std::size_t kept = 0;
  for (const HashedMember& member : members) {
    if (contains(member) == present) members[kept++] = member;
  }
  return members.first(kept);
}

/// `coarser` has no more buckets than this set, so each bucket here lies within one of its own.
void Set::intersect_bucketwise(const Set& coarser, std::size_t limit, Visit visit) const {
  const auto theirs = [&](std::size_t i) -> const SetBucket& {
    return coarser.buckets_[coarser.buckets_.index_of(i)];
  };
  for (std::size_t i = 0; i < buckets_.size() && limit > 0; ++i) {
    if (i + kBucketsAhead < buckets_.size()) {
      buckets_[i + kBucketsAhead].prefetch();
      theirs(i + kBucketsAhead).prefetch();
    }
    buckets_[i].for_each_shared(theirs(i), [&](std::string_view member) {
      if (limit == 0) return;
      --limit;
      visit(member);
    });
  }
}

void Set::intersect(Operands sets, std::size_t limit, Visit visit) {
  const std::vector<const Set*> sorted = distinct_by_size(sets);
  if (sorted.size() == 2 && sorted[1]->size() < 2 * sorted[0]->size()) {
    const bool finer = sorted[1]->buckets_.size() > sorted[0]->buckets_.size();
    return sorted[finer ? 1 : 0]->intersect_bucketwise(*sorted[finer ? 0 : 1], limit, visit);
  }
  sorted[0]->for_each_batch([&](std::span<HashedMember> batch) {
    for (std::size_t i = 1; i < sorted.size() && !batch.empty(); ++i) {
      batch = sorted[i]->filter(batch, true);
    }
    batch = batch.first(std::min(batch.size(), limit));
    std::ranges::for_each(batch, visit, &HashedMember::bytes);
    limit -= batch.size();
    return limit > 0;
  });
}

void Set::subtract(Operands sets, Visit visit) {
  // Probing costs the first set's size for each operand, so smaller ones are united beforehand
  // when that is cheaper: the time then stays in proportion to the input.
  std::vector<const Set*> others = distinct_by_size(sets.subspan(1));
  const auto large = std::ranges::lower_bound(others, sets[0]->size() / 4, {}, &Set::size);
  std::unique_ptr<Set> small_ones;
  if (large - others.begin() > 1) {
    small_ones = unite({others.begin(), large});
    others.erase(others.begin() + 1, large);
    others[0] = small_ones.get();
  }
  sets[0]->for_each_batch([&](std::span<HashedMember> batch) {
    for (auto other = others.rbegin(); other != others.rend() && !batch.empty(); ++other) {
      batch = (*other)->filter(batch, false);
    }
    std::ranges::for_each(batch, visit, &HashedMember::bytes);
    return true;
  });
}

std::unique_ptr<Set> Set::unite(Operands sets) {
  std::vector<const Set*> sorted = distinct_by_size(sets);
  auto result = std::make_unique<Set>(*sorted.back());
  sorted.pop_back();
  for (const Set* set : sorted) {
    set->for_each_batch([&](std::span<HashedMember> batch) {
      result->prefetch(batch);
      for (const HashedMember& member : batch) result->add(member);
      return true;
    });
  }
  return result;
}

}  // namespace cardis::types
