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

TEST(ConcurrentPersistence, SavesGoOnWhenTheClockStepsBack) {
  config::Settings settings = unlogged_settings();
  settings.save = {{10, 1}};
  Node node({}, settings);
  node.clock.set(node.clock.now() - 86'400'000);
  node.run("SET a 1");
  node.disk.fail("write");
  node.clock.advance(10'000);
  ASSERT_TRUE(eventually([&] { return node.keeper.status().saves.consecutive_failures == 1; }));
  node.disk.heal();
  node.clock.set(node.clock.now() - 86'400'000);
  node.clock.advance(1000);
  EXPECT_TRUE(eventually([&] { return node.keeper.status().saves.successes == 1; }));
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

TEST(ConcurrentPersistence, ReplacedDataIsKeptUntilDataOfAboutItsSizeIsReplaced) {
  Node node;
  std::uint64_t syncs = 0;
  const auto sync_to = [&](const std::string& key, std::size_t size) {
    BareNode loaded;
    if (size > 0) loaded.client.call({"SET", key, noise(size)});
    node.keeper.replace_data(loaded.instance.keyspace, [] {});
    ASSERT_TRUE(rewrites_reach(node, ++syncs));
  };
  const auto kept_keys = [&] {
    std::map<char, Files> copies;
    constexpr std::string_view kPrefix = "d/replaced-";
    for (const auto& [path, bytes] : node.disk.files()) {
      if (path.starts_with(kPrefix))
        copies[path[kPrefix.size()]]["d" + path.substr(kPrefix.size() + 1)] = bytes;
    }
    std::vector<std::string> keys;
    for (const auto& [slot, files] : copies) {
      for (const auto& [key, value] : StillNode(files).digest()) keys.push_back(key.substr(1));
    }
    return keys;
  };
  node.client.call({"SET", "precious", noise(100'000)});
  sync_to("", 0);
  sync_to("small", 10);
  EXPECT_THAT(kept_keys(), ::testing::ElementsAre("precious"));
  sync_to("also small", 10);
  sync_to("large", 100'000);
  EXPECT_THAT(kept_keys(), ::testing::ElementsAre("precious", "also small"));
  sync_to("", 0);
  EXPECT_THAT(kept_keys(), ::testing::ElementsAre("large"));
}

}  // namespace
}  // namespace cardis::persistence
