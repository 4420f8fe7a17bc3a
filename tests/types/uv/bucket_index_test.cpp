#include "cardis/types/uv/bucket_index.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>
#include <thread>

namespace cardis::types::uv {
namespace {

/// An index beside a map that should hold the same. Bucket n covers 10n up to 10n + 8.
struct ModelledIndex {
  void add(Millis start, Id id) {
    const auto change = [&](Bucket& bucket) { bucket.add({{id}}); };
    if (model.contains(start)) {
      index.edit(start, change);
    } else {
      Bucket bucket({start, start + 8}, 14);
      change(bucket);
      index.insert(std::move(bucket));
    }
    model[start].insert(id);
  }

  ModelledIndex extract(Interval range) {
    ModelledIndex taken{index.extract(range)};
    const auto first = model.upper_bound(range.start - 8);
    taken.model.insert(first, model.lower_bound(range.end));
    model.erase(first, model.lower_bound(range.end));
    return taken;
  }

  void check(Interval range) const {
    std::map<Millis, std::set<Id>> found;
    Tally tally;
    index.for_each(range, [&](const Bucket& bucket) {
      EXPECT_TRUE(found.empty() || found.rbegin()->first < bucket.span().start);
      found[bucket.span().start].insert_range(*bucket.hashes());
      tally += Tally::of(bucket);
    });
    EXPECT_EQ(found,
              decltype(found)(model.upper_bound(range.start - 8), model.lower_bound(range.end)));
    EXPECT_EQ(index.tally(range), tally);
  }

  void check_neighbours(Millis instant) const {
    const auto start_of = [](const Bucket* bucket) { return bucket ? bucket->span().start : -1; };
    const auto later = model.upper_bound(instant);
    EXPECT_EQ(start_of(index.after(instant)), later == model.end() ? -1 : later->first);
    EXPECT_EQ(start_of(index.at_or_before(instant)),
              later == model.begin() ? -1 : std::prev(later)->first);
    EXPECT_EQ(start_of(index.oldest()), model.empty() ? -1 : model.begin()->first);
    EXPECT_EQ(start_of(index.newest()), model.empty() ? -1 : model.rbegin()->first);
  }

  void check_all() const {
    constexpr Interval kAll{0, 1'000'000};
    check(kAll);
    check_neighbours(kAll.end);
    EXPECT_EQ(index.tally(), index.tally(kAll));
  }

  BucketIndex index;
  std::map<Millis, std::set<Id>> model;
};

constexpr Millis kManyBuckets = 5 * BucketIndex::kPageSize;

ModelledIndex filled_in_order() {
  ModelledIndex filled;
  for (Millis number = 0; number < kManyBuckets; ++number) filled.add(10 * number, 1);
  return filled;
}

TEST(BucketIndex, AgreesWithAMapAndLeavesItsCopiesAlone) {
  std::mt19937_64 random(5);
  const auto draw = [&](Millis limit) { return static_cast<Millis>(random() % limit); };
  ModelledIndex live;
  for (int round = 0; round < 40 && !HasFailure(); ++round) {
    const ModelledIndex copy = live;
    for (int step = 0; step < 600; ++step) live.add(10 * draw(kManyBuckets), random());
    const Millis start = round % 7 == 0 ? 0 : draw(10 * kManyBuckets);
    const Interval range{start, start + 1 + draw(round % 3 == 0 ? 10 * kManyBuckets : 300)};
    live.check(range);
    live.extract(range).check_all();
    for (int probe = 0; probe < 50; ++probe) live.check_neighbours(draw(10 * kManyBuckets));
    live.check_all();
    copy.check_all();
  }
}

TEST(BucketIndex, CanBeEmptiedFromTheNewestEnd) {
  ModelledIndex live = filled_in_order();
  for (Millis number = kManyBuckets - 1; number >= 0; --number) {
    ASSERT_EQ(live.extract({10 * number, 10 * number + 1}).index.tally().buckets, 1U);
    live.check_neighbours(10 * number);
  }
  EXPECT_EQ(live.index.tally(), Tally());
}

TEST(BucketIndex, ACopySharesEveryBucketThatHasNotChanged) {
  ModelledIndex live = filled_in_order();
  const BucketIndex copy = live.index;
  live.add(500, 2);
  for (const auto& [start, ids] : live.model) {
    EXPECT_EQ(copy.at_or_before(start) == live.index.at_or_before(start), start != 500);
  }
}

TEST(BucketIndex, IsReadOnOneThreadWhileItsCopyChangesOnAnother) {
  ModelledIndex live = filled_in_order();
  const std::jthread reader([pinned = live] { pinned.check_all(); });
  for (Millis number = 0; number < kManyBuckets; number += 7) live.add(10 * number, 2);
  live.extract({3000, 20'000});
  live.check_all();
}

}  // namespace
}  // namespace cardis::types::uv
