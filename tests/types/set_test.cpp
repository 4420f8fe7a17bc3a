#include "cardis/types/set/set.h"

#include <gmock/gmock.h>

#include <map>
#include <random>
#include <set>
#include <string>

namespace cardis::types {
namespace set_test {

using Members = std::set<std::string>;

/// Members of every stored form: empty, short, on both sides of the packing limit, and long.
std::string member_for(std::uint64_t number) {
  constexpr std::size_t kLengths[] = {126, 127, 128, 300};
  std::string member = number == 0 ? "" : "user:" + std::to_string(number);
  if (number % 16 >= 12) member.resize(kLengths[number % 4], '\0');
  return member;
}

Set numbered(std::uint64_t begin, std::uint64_t end) {
  Set set;
  for (std::uint64_t i = begin; i < end; ++i) set.add({member_for(i)});
  return set;
}

Members listed(const Set& set) {
  Members members;
  set.for_each([&](std::string_view member) { EXPECT_TRUE(members.emplace(member).second); });
  return members;
}

TEST(Set, MatchesAModelWhileGrowingAndShrinking) {
  std::mt19937_64 random(2);
  Set set;
  Members model;
  for (const unsigned percent_adds : {90, 2, 60, 0}) {
    for (int step = 0; step < 12'000; ++step) {
      const std::string member = member_for(random() % 3000);
      ASSERT_EQ(set.contains({member}), model.contains(member));
      if (random() % 100 < percent_adds) {
        ASSERT_EQ(set.add({member}), model.insert(member).second);
      } else {
        ASSERT_EQ(set.remove({member}), model.erase(member) == 1);
      }
    }
    ASSERT_EQ(set.size(), model.size());
    ASSERT_EQ(listed(set), model);
    ASSERT_EQ(listed(static_cast<const Set&>(*set.clone())), model);
  }
}

TEST(Set, GivesItsMemoryBack) {
  const auto copy = numbered(0, 20'000).clone();
  auto& set = static_cast<Set&>(*copy);
  for (std::uint64_t i = 0; i < 20'000; ++i) set.remove({member_for(i)});
  EXPECT_LT(set.memory_usage(), 2000);  // one page of the directory stays
}

TEST(Set, ShortIdsTakeLittleMoreThanTheirBytes) {
  Set set;
  for (int i = 0; i < 50'000; ++i) set.add({"user:" + std::to_string(1'000'000 + i)});
  EXPECT_GT(set.memory_usage(), 14 * set.size());
  EXPECT_LT(set.memory_usage(), 18 * set.size());
}

TEST(Set, AScanVisitsLastingMembersOnceHoweverTheSetIsResized) {
  for (const std::uint64_t first_size : {300, 9000}) {
    Set set = numbered(0, first_size);
    std::uint64_t size = first_size;
    std::map<std::string, int> visits;
    std::mt19937_64 random(first_size);
    std::uint64_t cursor = 0;
    do {
      cursor =
          set.scan(cursor, 20, [&](std::string_view member) { ++visits[std::string(member)]; });
      const std::uint64_t target = 300 + (random() % 2) * (random() % 3000);
      while (size < target) set.add({member_for(size++)});
      while (size > target) set.remove({member_for(--size)});
    } while (cursor != 0);
    for (std::uint64_t i = 0; i < 300; ++i) ASSERT_EQ(visits[member_for(i)], 1) << i;
  }
}

TEST(Set, HoldsManyMembersThatShareABucket) {
  std::vector<std::string> colliding;
  for (std::uint64_t i = 0; colliding.size() < 1500; ++i) {
    if (std::string member = member_for(i); table_hash(member) % 128 == 0)
      colliding.push_back(member);
  }
  Set set;
  for (const std::string& member : colliding) ASSERT_TRUE(set.add({member}));
  EXPECT_EQ(listed(set), Members(colliding.begin(), colliding.end()));
  for (const std::string& member : colliding) ASSERT_TRUE(set.remove({member}));
}

TEST(Set, ALookUpGoesOnInTheCopyThatReplacedTheSet) {
  auto set = std::make_unique<Set>(numbered(0, 100));
  const std::vector<std::string_view> members(40, "new");
  int added = 0;
  set->look_up(members, [&](const HashedMember& member) {
    set = std::make_unique<Set>(*set);
    added += set->add(member);
    return set.get();
  });
  EXPECT_EQ(added, 1);
}

TEST(Set, AMadeUpCursorEndsQuickly) {
  const std::uint64_t cursor = 1ULL << 62;
  EXPECT_LT(numbered(0, 10).scan(cursor, SIZE_MAX, [](std::string_view) {}), cursor + 1000);
}

TEST(Set, DrawsEvenly) {
  const Set set = numbered(0, 100);
  std::map<std::string_view, int> draws;
  for (int i = 0; i < 50'000; ++i) ++draws[set.random_member()];
  ASSERT_EQ(draws.size(), 100);
  for (const auto& [member, count] : draws) EXPECT_NEAR(count, 500, 160);  // seven deviations

  for (const std::size_t count : {0, 5, 60, 100, 200}) {
    const auto sample = set.sample(count);
    EXPECT_EQ(sample.size(), std::min<std::size_t>(count, 100));
    EXPECT_EQ(Members(sample.begin(), sample.end()).size(), sample.size());
  }
}

TEST(Set, IntersectsSetsOfSimilarSizeWhateverTheirBuckets) {
  Set shrunk = numbered(0, 2000);
  for (std::uint64_t i = 700; i < 2000; ++i) shrunk.remove({member_for(i)});
  for (const std::uint64_t size : {400, 700, 1030, 1399}) {
    const Set other = numbered(500, 500 + size);
    for (const Set& set : {shrunk, numbered(0, 700)}) {
      Set result;
      Set::intersect({{&set, &other}}, SIZE_MAX,
                     [&](std::string_view member) { result.add_absent(member); });
      EXPECT_EQ(listed(result), listed(numbered(500, 700)));
      int visits = 0;
      Set::intersect({{&set, &other}}, 33, [&](std::string_view) { ++visits; });
      EXPECT_EQ(visits, 33);
    }
  }
}

TEST(Set, Algebra) {
  const Set a = numbered(0, 1000);
  const Set b = numbered(600, 3000);
  const Set c = numbered(590, 700);
  const Set d = numbered(0, 10);
  Set result;
  const auto keep = [&](std::string_view member) { EXPECT_TRUE(result.add(member)); };

  Set::intersect({{&b, &a, &c, &a}}, SIZE_MAX, keep);
  EXPECT_EQ(listed(std::exchange(result, {})), listed(numbered(600, 700)));
  Set::intersect({{&a, &b}}, 77, keep);
  EXPECT_EQ(std::exchange(result, {}).size(), 77);
  Set::subtract({{&a, &a}}, keep);
  EXPECT_TRUE(result.empty());
  Set::subtract({{&a, &b, &c, &d}}, keep);
  EXPECT_EQ(listed(result), listed(numbered(10, 590)));
  EXPECT_EQ(listed(*Set::unite({{&a, &b, &c}})), listed(numbered(0, 3000)));
}

}  // namespace set_test
}  // namespace cardis::types
