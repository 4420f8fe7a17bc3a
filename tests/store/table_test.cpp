#include "cardis/store/table.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>
#include <string>

namespace cardis::store {
namespace {

/// Positions crowd both ends of the hash space, so that probe runs collide and wrap around.
Key crowded_key(const std::string& name) {
  Key key;
  key.name = name;
  const auto number = static_cast<std::uint32_t>(std::stoul(name));
  key.position = number % 3 == 0 ? number * 2654435761U : (number % 64 - 32) << 20;
  key.position &= kPositionMask;
  return key;
}

/// Inserts the key if it is absent, and extracts it otherwise.
void toggle(Table& table, std::set<std::string>& model, const std::string& name) {
  const Key key = crowded_key(name);
  const Entry* entry = table.find(key);
  ASSERT_EQ(entry != nullptr, model.contains(name));
  if (entry != nullptr) {
    table.extract(key.position, *entry);
    model.erase(name);
  } else {
    table.insert(key.position, Entry::make(name, {}));
    model.insert(name);
  }
  ASSERT_EQ(table.size(), model.size());
}

TEST(Table, ScanVisitsLastingKeysOnceThroughGrowthAndShrinking) {
  std::mt19937 random(3);
  for (int round = 0; round < 30; ++round) {
    Table table;
    std::set<std::string> model;
    constexpr int kLasting = 20;
    for (int i = 0; i < kLasting; ++i) toggle(table, model, std::to_string(i));

    std::map<std::string, int> visits;
    for (std::uint64_t cursor = 0; cursor != Table::kEnd;) {
      cursor = table.scan(cursor, 1 + random() % 40,
                          [&](Entry& entry) { ++visits[std::string(entry.key())]; });
      if (random() % 3 != 0) continue;
      for (int i = kLasting; i < 300; ++i) toggle(table, model, std::to_string(i));
    }
    for (int i = 0; i < kLasting; ++i) ASSERT_EQ(visits[std::to_string(i)], 1);
  }
}

TEST(Table, AgreesWithASetUnderRandomChanges) {
  std::mt19937 random(4);
  Table table;
  std::set<std::string> model;
  for (int step = 0; step < 20000; ++step) toggle(table, model, std::to_string(random() % 200));

  std::multiset<std::string> scanned;
  table.scan(0, SIZE_MAX, [&](Entry& entry) { scanned.emplace(entry.key()); });
  EXPECT_EQ(scanned, std::multiset<std::string>(model.begin(), model.end()));
}

}  // namespace
}  // namespace cardis::store
