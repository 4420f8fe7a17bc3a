#include <set>

#include "store/store_test.h"

namespace cardis::store {
namespace {

using Transactions = StoreTest;

TEST_F(Transactions, RefuseUndeclaredKeys) {
  txn.begin(kNow);
  EXPECT_THROW(txn.find("k"), std::logic_error);
}

TEST_F(Transactions, TreatAnExpiredKeyByMode) {
  lock_all();
  put("k", "v", kNow);
  EXPECT_NE(txn.find("k"), nullptr);

  lock_all(kNow + 1, Mode::kNeverExpire);
  EXPECT_NE(txn.find("k"), nullptr);
  lock_all(kNow + 1, Mode::kReadOnly);
  EXPECT_EQ(txn.find("k"), nullptr);
  EXPECT_EQ(keyspace.count(0).keys, 1U);
  lock_all(kNow + 1);
  EXPECT_EQ(txn.find("k"), nullptr);
  EXPECT_EQ(keyspace.count(0).keys, 0U);
  ASSERT_EQ(txn.effects().expired.size(), 1U);
  EXPECT_EQ(txn.effects().expired[0].name, "k");
}

TEST_F(Transactions, CountMemoryThroughEveryKindOfChange) {
  const std::string large(100000, 'x');
  const auto used = [&] {
    txn.release();
    lock_all();
    return keyspace.memory_usage();
  };
  lock_all();
  txn.erase(put("k"));
  const std::size_t empty = used();

  txn.edit(put("k")).as<types::String>()->append(large);
  EXPECT_EQ(used(), empty + txn.find("k")->memory_usage());
  txn.edit(*txn.find("k")).as<types::String>()->append(large);
  put("k", "replaced in the command that edited it");
  EXPECT_EQ(used(), empty + txn.find("k")->memory_usage());
  txn.edit(*txn.find("k")).as<types::String>()->append(large);
  txn.erase(*txn.find("k"));
  EXPECT_EQ(used(), empty);

  put("k", large);
  txn.flush(0);
  EXPECT_EQ(used(), 0U);
}

TEST_F(Transactions, SweepOnlyWhatHasExpired) {
  lock_all();
  for (int i = 0; i < 9000; ++i) {
    const std::array deadlines = {kNow + 10, kNow + 900, kNoDeadline};
    txn.select(i % 2);
    put(std::to_string(i), "v", deadlines.at(i % 3));
  }
  const auto keys_after_sweep = [&](Millis now) {
    lock_all(now);
    for (std::size_t stripe = 0; stripe < kStripeCount; ++stripe) {
      if (txn.sweep_due(stripe, now)) txn.sweep(stripe);
    }
    return keyspace.count(0).keys + keyspace.count(1).keys;
  };
  EXPECT_EQ(keys_after_sweep(kNow + 10), 9000U);
  EXPECT_EQ(keys_after_sweep(kNow + 11), 6000U);
  EXPECT_EQ(keys_after_sweep(kNow + 901), 3000U);
  EXPECT_EQ(keyspace.count(0).keys_with_deadline, 0U);
}

TEST_F(Transactions, ScanAndPickKeysWithoutHoldingLocks) {
  EXPECT_EQ(txn.random_key(), std::nullopt);
  lock_all();
  for (int i = 0; i < 5; ++i) put(std::to_string(i));
  put("expired", "v", kNow - 1);
  txn.release();

  const std::set<std::string> all = {"0", "1", "2", "3", "4"};
  std::set<std::string> scanned;
  std::uint64_t cursor = 0;
  do {
    cursor = txn.scan(cursor, 2, [&](const Entry& entry) { scanned.emplace(entry.key()); });
  } while (cursor != 0);
  EXPECT_EQ(scanned, all);

  std::set<std::string> picked;
  for (int i = 0; i < 300; ++i) picked.insert(txn.random_key().value());
  EXPECT_EQ(picked, all);
}

}  // namespace
}  // namespace cardis::store
