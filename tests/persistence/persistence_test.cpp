#include "persistence/node.h"

namespace cardis::persistence {
namespace {

Digest restarted(Node& node) { return StillNode(node.disk.files()).digest(); }

bool rewrites_reach(Node& node, std::uint64_t count) {
  return eventually([&] { return node.keeper.status().rewrites.successes >= count; });
}

TEST(ConcurrentPersistence, SaveRepliesWhenTheSnapshotIsOnDisk) {
  Node node({}, unlogged_settings());
  node.run("SET a 1");
  node.clock.advance(5000);
  EXPECT_EQ(node.keeper.status().unsaved_changes, 1U);
  EXPECT_EQ(node.run("SAVE"), "OK");
  EXPECT_EQ(StillNode(node.disk.after_power_cut()).digest(), node.digest());
  EXPECT_EQ(node.run("LASTSAVE"), std::to_string(node.clock.now() / 1000));
  EXPECT_EQ(node.keeper.status().unsaved_changes, 0U);

  node.disk.fail("write", "", ENOSPC);
  EXPECT_THAT(node.run("SAVE"), HasSubstr("No space left"));
  EXPECT_THAT(node.run("INFO persistence"), HasSubstr("rdb_last_bgsave_status:err"));
}

TEST(ConcurrentPersistence, BgsaveHoldsNoWriteThatFollowsItsReply) {
  Node node({}, unlogged_settings());
  node.run("SET a 1");
  EXPECT_EQ(node.run("BGSAVE"), "Background saving started");
  node.run("SET a 2");
  ASSERT_TRUE(eventually([&] { return node.keeper.status().saves.pending == 0; }));
  EXPECT_EQ(StillNode(node.disk.files()).run("GET a"), "\"1\"");
}

TEST(ConcurrentPersistence, ASaveRuleNeedsBothItsTimeAndItsChanges) {
  config::Settings settings = unlogged_settings();
  settings.save = {{10, 3}, {100, 1}};
  Node node({}, settings);
  node.run("MSET a 1 b 2");
  node.clock.advance(99'000);
  node.keeper.stream_snapshot({[] { return std::span<const rdb::AuxField>(); }, [](auto) {}});
  EXPECT_EQ(node.keeper.status().saves.successes, 0U);
  node.run("SET c 3");
  ASSERT_TRUE(eventually([&] { return node.keeper.status().saves.successes == 1; }));
  EXPECT_EQ(restarted(node), node.digest());
}

TEST(ConcurrentPersistence, TheLogFollowsTheDataAsItChurnsAndShrinks) {
  config::Settings settings = logged_settings();
  settings.auto_aof_rewrite_min_size = 100'000;
  Node node({}, settings);
  const auto log_is_small = [&] { return node.keeper.status().log_size < 100'000; };
  for (int i = 0; i < 20; ++i) node.client.call({"SET", "a", noise(10'000)});
  EXPECT_TRUE(eventually(log_is_small));

  for (int i = 0; i < 100; ++i) node.client.call({"SET", std::to_string(i), noise(10'000)});
  ASSERT_TRUE(eventually([&] { return node.keeper.status().log_base_size > 500'000; }));
  node.run("FLUSHALL");
  EXPECT_TRUE(eventually(log_is_small));
}

TEST(ConcurrentPersistence, EverysecSyncsInTheBackground) {
  Node node;
  node.run("CONFIG SET appendfsync everysec");
  node.run("SET a 1");
  EXPECT_TRUE(eventually([&] { return node.disk.after_power_cut() == node.disk.files(); }));
}

TEST(ConcurrentPersistence, TheLogCanBeTurnedOnAndOff) {
  Node node({}, unlogged_settings());
  node.run("SET a 1");
  node.run("CONFIG SET appendonly yes");
  ASSERT_TRUE(eventually([&] { return node.keeper.status().logging; }));
  node.run("SET b 2");
  EXPECT_EQ(restarted(node), node.digest());

  node.run("CONFIG SET appendonly no");
  ASSERT_TRUE(eventually([&] { return !node.keeper.status().logging; }));
  node.run("SET c 3");
  node.run("SAVE");
  EXPECT_EQ(restarted(node), node.digest());
}

TEST(ConcurrentPersistence, AFailedSyncIsMendedByARewrite) {
  Node node;
  node.run("SET a 1");
  node.disk.fail("sync");
  node.run("SET b 2");
  EXPECT_THAT(node.run("SET c 3"), StartsWith("-MISCONF"));
  EXPECT_EQ(node.run("GET a"), "\"1\"");
  EXPECT_THAT(node.run("INFO persistence"), HasSubstr("Input/output error"));

  node.disk.heal();
  ASSERT_TRUE(eventually([&] { return node.clock.advance(1000), node.run("SET c 3") == "OK"; }));
  EXPECT_EQ(StillNode(node.disk.after_power_cut()).digest(), node.digest());
}

TEST(ConcurrentPersistence, ShutdownRefusesToLoseData) {
  Node node({}, unlogged_settings());
  node.run("SET a 1");
  node.disk.fail("write");
  EXPECT_EQ(node.run("SHUTDOWN"), "-ERR Errors trying to SHUTDOWN. Check logs.");
  EXPECT_EQ(node.run("SET b 2"), "OK");
  EXPECT_TRUE(node.may_stop(Persistence::FinalSave::kIfConfigured, true));
}

TEST(ConcurrentPersistence, ShutdownNeedsNoSnapshotIfTheLogIsWhole) {
  Node node;
  node.run("SET a 1");
  node.disk.fail("write", "dump.rdb");
  EXPECT_FALSE(node.may_stop(Persistence::FinalSave::kAlways));
  EXPECT_TRUE(node.may_stop());
}

TEST(ConcurrentPersistence, AWriteThatSlipsPastTheFinalSaveIsSavedToo) {
  Node node({}, unlogged_settings());
  ASSERT_TRUE(node.may_stop());
  EXPECT_EQ(node.run("SET a 1"), "-ERR the server is shutting down");
  testing::TestClient(node.instance, engine::Origin::kReplay).run("SET b 2");
  EXPECT_TRUE(node.keeper.close());
  EXPECT_EQ(restarted(node), node.digest());
}

TEST(ConcurrentPersistence, ReplacedDataIsOnDiskWholeOrNotAtAll) {
  Node node;
  node.run("SET old 1");
  const Digest old = node.digest();
  BareNode loaded;
  loaded.run("SET new 1");

  node.disk.fail("rename");
  node.keeper.replace_data(loaded.instance.keyspace, [] {});
  testing::TestClient(node.instance, engine::Origin::kReplay).run("SET newer 1");
  ASSERT_TRUE(eventually([&] { return node.keeper.status().rewrites.consecutive_failures > 0; }));
  EXPECT_THAT(node.run("SET a 1"), StartsWith("-LOADING"));
  EXPECT_EQ(restarted(node), old);

  node.disk.heal();
  node.clock.advance(10'000);
  ASSERT_TRUE(rewrites_reach(node, 1));
  EXPECT_EQ(node.run("SET a 1"), "OK");
  EXPECT_EQ(node.run("DBSIZE"), "3");
  EXPECT_EQ(restarted(node), node.digest());
}

}  // namespace
}  // namespace cardis::persistence
