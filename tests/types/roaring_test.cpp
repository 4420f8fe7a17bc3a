#include "cardis/types/roaring/roaring.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "cardis/base/error.h"
#include "cardis/base/file_system.h"

namespace cardis::types {
namespace roaring_test {

using namespace std::literals;
using Ids = std::vector<std::uint64_t>;
using enum Roaring::Operation;
using enum Roaring::Width;

Roaring make(const Ids& ids) {
  Roaring set;
  for (const std::uint64_t id : ids) set.add(id);
  return set;
}

Ids listed(const Roaring& set, std::uint64_t first = 0, std::uint64_t count = UINT64_MAX) {
  Ids ids;
  set.for_each([&](std::uint64_t id) { ids.push_back(id); }, first, count);
  return ids;
}

std::string bytes_of(const Roaring& set, Roaring::Width width = k64) {
  Buffer out;
  set.serialize(out, width);
  return std::string(out.view());
}

/// Ascending ids that fill a few containers, each as a short or long array, a bitset or runs.
Ids mixed_ids(std::mt19937_64& random) {
  Ids ids;
  for (const std::uint64_t base : {0ULL, 1ULL << 16, 5ULL << 32, ~0ULL << 16}) {
    const std::uint64_t longest_run = std::array{1, 1, 3, 40, 9000}[random() % 5];
    const std::uint64_t longest_gap = std::array{8, 30, 2000, 200'000}[random() % 4];
    const std::uint64_t from = random() % 3 == 0 ? 0 : 56'000;
    for (std::uint64_t at = from + random() % longest_gap; at < 65'536;
         at += random() % longest_gap) {
      const std::uint64_t end = std::min<std::uint64_t>(at + 1 + random() % longest_run, 65'536);
      while (at < end) ids.push_back(base + at++);
    }
  }
  return ids;
}

Ids model(Roaring::Operation operation, const Ids& a, const Ids& b) {
  Ids result;
  const auto out = std::back_inserter(result);
  if (operation == kAnd) std::ranges::set_intersection(a, b, out);
  if (operation == kOr) std::ranges::set_union(a, b, out);
  if (operation == kXor) std::ranges::set_symmetric_difference(a, b, out);
  if (operation == kDifference) std::ranges::set_difference(a, b, out);
  return result;
}

void expect_holds(const Roaring& set, const Ids& ids) {
  ASSERT_EQ(set.size(), ids.size());
  ASSERT_TRUE(listed(set) == ids);
  const std::string bytes = bytes_of(set);
  ASSERT_EQ(set.serialized_size(k64), bytes.size());
  ASSERT_TRUE(bytes == bytes_of(make(ids))) << "the bytes depend on the set's history";
  ASSERT_TRUE(listed(Roaring::deserialize(bytes, k64)) == ids);
}

TEST(Roaring, AnswersForSingleIds) {
  Roaring set;
  EXPECT_EQ(set.min(), std::nullopt);
  EXPECT_TRUE(set.add(UINT64_MAX));
  EXPECT_TRUE(set.add(7));
  EXPECT_FALSE(set.add(7));
  EXPECT_TRUE(set.contains(7));
  EXPECT_FALSE(set.contains(7 + (1ULL << 32)));
  EXPECT_EQ(set.min(), 7);
  EXPECT_EQ(set.max(), UINT64_MAX);
  EXPECT_TRUE(set.remove(UINT64_MAX));
  EXPECT_FALSE(set.remove(UINT64_MAX));
  EXPECT_EQ(set.max(), 7);
  set.remove(7);
  EXPECT_EQ(set.memory_usage(), Roaring().memory_usage());
}

TEST(Roaring, OperationsAndEditsMatchAModel) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 40; ++round) {
    SCOPED_TRACE(round);
    const auto operation = static_cast<Roaring::Operation>(round % 4);
    std::vector<Roaring> sets;
    Ids expected;
    for (std::size_t count = 1 + random() % 4; sets.size() < count;) {
      const Ids ids = mixed_ids(random);
      expected = sets.empty() ? ids : model(operation, expected, ids);
      sets.push_back(Roaring::deserialize(bytes_of(make(ids)), k64));
    }
    std::vector<const Roaring*> operands;
    operands.reserve(sets.size());
    for (const Roaring& set : sets) operands.push_back(&set);
    Roaring result = Roaring::combine(operation, operands);
    expect_holds(result, expected);
    EXPECT_EQ(Roaring::combined_size(operation, operands), expected.size());

    const Ids other = mixed_ids(random);
    if (round % 3 == 0) {
      result.add_all(make(other));
    } else {
      for (const std::uint64_t id : other) result.remove(id);
    }
    expect_holds(result, model(round % 3 == 0 ? kOr : kDifference, expected, other));
  }
}

/// Ascending ids for a tree of three levels: dense, sparse, and one to each of many high halves.
Ids tree_ids(std::mt19937_64& random) {
  std::set<std::uint64_t> ids;
  for (int i = 0; i < 25'000; ++i) ids.insert(random() % 400'000);
  for (int i = 0; i < 2000; ++i) ids.insert((random() % 4000 << 20) + random() % 2);
  for (int i = 0; i < 400; ++i) ids.insert(random() % 600 << 32);
  return {std::from_range, ids};
}

Roaring make_shuffled(Ids ids, std::mt19937_64& random) {
  std::ranges::shuffle(ids, random);
  return make(ids);
}

TEST(Roaring, LargeSetsCombineHoweverTheyWereCutIntoParts) {
  std::mt19937_64 random(2);
  const Ids a = tree_ids(random);
  const Ids b = tree_ids(random);
  const Roaring first = make_shuffled(a, random);
  const Roaring second = Roaring::deserialize(bytes_of(make(b)), k64);
  for (const Roaring::Operation operation : {kAnd, kOr, kXor, kDifference}) {
    const Ids expected = model(operation, a, b);
    expect_holds(Roaring::combine(operation, {{&first, &second}}), expected);
    EXPECT_EQ(Roaring::combined_size(operation, {{&first, &second}}), expected.size());
    EXPECT_EQ(Roaring::combined_size(operation, {{&first, &second, &first}}),
              model(operation, expected, a).size());
  }
  Roaring sum = first;
  sum.add_all(second);
  expect_holds(sum, model(kOr, a, b));
  expect_holds(first, a);
  EXPECT_TRUE(listed(first, 20'000, 6000) == Ids(a.begin() + 20'000, a.begin() + 26'000));
}

TEST(Roaring, ALargeSetEmptiesInAnyOrderAndGivesItsMemoryBack) {
  std::mt19937_64 random(3);
  Ids ids = tree_ids(random);
  std::set left(std::from_range, ids);
  Roaring set = make_shuffled(ids, random);
  const Roaring copy = set;
  std::ranges::shuffle(ids, random);
  for (const std::uint64_t id : ids) {
    ASSERT_EQ(set.min(), *left.begin());
    ASSERT_EQ(set.max(), *left.rbegin());
    ASSERT_LE(set.memory_usage(), 200 * left.size() + copy.memory_usage() / 10);
    ASSERT_FALSE(set.remove(id ^ 1ULL << 60));
    ASSERT_TRUE(set.remove(id));
    left.erase(id);
  }
  EXPECT_EQ(set.memory_usage(), Roaring().memory_usage());
  EXPECT_EQ(listed(copy).size(), ids.size());
}

TEST(Roaring, ListsByRank) {
  const Roaring set = make({1, 2, 70'000, 1ULL << 32, 1ULL << 40});
  EXPECT_EQ(listed(set, 1, 3), (Ids{2, 70'000, 1ULL << 32}));
  EXPECT_EQ(listed(set, 4, 9), Ids{1ULL << 40});
  EXPECT_EQ(listed(set, 5, 1), Ids{});
}

TEST(Roaring, ConsecutiveIdsTakeAlmostNoMemory) {
  Roaring set;
  for (std::uint64_t id = 0; id < 500'000; ++id) set.add(id);
  EXPECT_LT(set.memory_usage(), 1000);
}

const std::string kThreeIds = "\x3a\x30\0\0\1\0\0\0\0\0\2\0\x10\0\0\0\1\0\3\0\5\0"s;
const std::string kTwoRuns = "\x3b\x30\0\0\1\0\0\x13\0\2\0\0\0\x09\0\x14\0\x09\0"s;

TEST(Roaring, WritesThePortableFormat) {
  EXPECT_EQ(bytes_of(Roaring(), k32), "\x3a\x30\0\0\0\0\0\0"s);
  EXPECT_EQ(bytes_of(make({1, 3, 5}), k32), kThreeIds);
  EXPECT_EQ(bytes_of(make({1, 3, 5}), k64), "\1\0\0\0\0\0\0\0\0\0\0\0"s + kThreeIds);
  EXPECT_EQ(bytes_of(Roaring::deserialize(kTwoRuns, k32), k32), kTwoRuns);
}

// The file is what CRoaring 4.7's own 64-bit bitmap wrote for these ids.
TEST(Roaring, AgreesWithAnotherImplementationOfTheWideFormat) {
  Ids ids;
  for (std::uint64_t id = 0; id < 10'000; id += 2) ids.push_back(id);
  for (std::uint64_t id = 100'000; id < 200'000; ++id) ids.push_back(id);
  ids.insert(ids.end(), {1'000'000, 1ULL << 40, UINT64_MAX});
  const auto file =
      local_file_system().map(CARDIS_SOURCE_DIR "/tests/fixtures/roaring/croaring-4.7.portable64");
  EXPECT_TRUE(listed(Roaring::deserialize(file->bytes(), k64)) == ids);
  EXPECT_TRUE(bytes_of(make(ids)) == file->bytes());
}

TEST(Roaring, RefusesEachKindOfDamage) {
  const auto refused = [](const std::string& bytes, const char* cause, Roaring::Width width = k32) {
    EXPECT_THAT([&] { Roaring::deserialize(bytes, width); },
                ::testing::ThrowsMessage<InvalidInput>(::testing::HasSubstr(cause)));
  };
  const auto edited = [](std::string bytes, std::size_t at, std::string_view with) {
    return bytes.replace(at, with.size(), with);
  };
  for (std::size_t size = 0; size < kThreeIds.size(); ++size) {
    refused(kThreeIds.substr(0, size), "ends too soon");
  }
  refused(kThreeIds + "x", "other bytes follow");
  refused(edited(kThreeIds, 0, "x"), "cookie");
  refused(edited(kThreeIds, 4, "\xff\xff\xff\xff"), "ends too soon");
  refused(edited(kThreeIds, 12, "\x11"), "offset");
  refused(edited(kThreeIds, 18, "\1"), "ids are out of order");
  refused(edited(kTwoRuns, 15, "\x0a"), "runs touch");
  refused(edited(kTwoRuns, 15, "\xff\xff"), "leaves its container");
  refused(edited(kTwoRuns, 7, "\x12"), "size is not as declared");
  refused(edited(bytes_of(make({1, 1 << 16}), k32), 12, "\0"s), "containers are out of order");
  refused(edited(bytes_of(make({1, 1ULL << 32})), 8, "\1"), "parts are out of order", k64);
  refused("\xff\xff\xff\xff\xff\xff\xff\xff", "ends too soon", k64);

  Roaring bitset;
  for (std::uint64_t id = 0; id < 20'000; id += 2) bitset.add(id);
  refused(edited(bytes_of(bitset, k32), 100, "\xff"), "size is not as declared");
}

}  // namespace roaring_test
}  // namespace cardis::types
