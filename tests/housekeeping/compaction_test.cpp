#include "cardis/housekeeping/compaction.h"

#include "cardis/base/block_pool.h"
#include "store/store_test.h"
#include "support/test_client.h"

namespace cardis::housekeeping {
namespace {

using store::text_of;

std::string text_for(int i) {
  return std::to_string(i) + std::string(i % 7 == 0 ? 12300 : 990, 'x');
}

TEST(Compaction, FreesHalfEmptySlabsAndKeepsEveryValue) {
  constexpr int kKeys = 20'000;
  testing::TestInstance server;
  store::Keyspace& keyspace = server.instance.keyspace;
  engine::Workspace workspace(server.instance);
  store::Transactor& txn = workspace.txn;
  const auto lock_all = [&] {
    txn.declare_all();
    txn.begin(server.clock.now());
    txn.select(1);
  };
  const std::size_t empty = block_pool_footprint();
  lock_all();
  for (int i = 0; i < kKeys; ++i) txn.put(std::to_string(i), types::String(text_for(i)));
  for (int i = 0; i < kKeys; ++i) {
    if (i % 3 != 0) txn.erase(*txn.find(std::to_string(i)));
  }
  *txn.edit(*txn.find("3")).as<types::String>()->attach_annex(1, 8) = 'a';
  txn.release();
  if (block_pool_footprint() == 0) GTEST_SKIP() << "sanitizer builds have no pool";
  const std::size_t used = keyspace.memory_usage();
  ASSERT_GT(block_pool_footprint(), empty + 2 * used);

  Compaction compaction(workspace);
  for (int step = 0; step < 1000; ++step) compaction.step();
  EXPECT_LT(block_pool_footprint(), empty + used + (6 << 20));
  EXPECT_EQ(keyspace.memory_usage(), used);
  EXPECT_FALSE(compaction.step()) << "nothing is left to gain";

  lock_all();
  for (int i = 0; i < kKeys; i += 3) ASSERT_EQ(text_of(*txn.find(std::to_string(i))), text_for(i));
  EXPECT_EQ(*txn.find("3")->value().as<types::String>()->annex(), 'a');
}

}  // namespace
}  // namespace cardis::housekeeping
