#include <gtest/gtest.h>

#include "cardis/store/transactor.h"
#include "server/live_server.h"
#include "support/test_client.h"

namespace cardis::testing {
namespace {

TEST(Loading, NoCommandThatIsAllowedNeedsAStripe) {
  for (const engine::Command& row : commands::table().rows()) {
    if (!row.has(engine::kWhileLoading)) continue;
    EXPECT_TRUE(row.keys.empty() && !row.has(engine::kAllKeys | engine::kRoaming)) << row.name;
  }
}

TEST(Loading, ClientsAreAnsweredWhileTheLoaderHoldsEveryStripe) {
  LiveServer server;
  server.instance.loading = true;
  store::Transactor loader(server.instance.keyspace);
  loader.declare_all();
  loader.begin(0);

  SocketClient client(server);
  EXPECT_EQ(client.run("SELECT 1"), "OK");
  EXPECT_TRUE(client.run("INFO everything").contains("\r\nloading:1\r\n"));
  for (const char* line : {"GET k", "WATCH k", "DBSIZE", "FLUSHALL", "DEBUG DIGEST", "SAVE"}) {
    EXPECT_TRUE(client.run(line).starts_with("LOADING ")) << line;
  }
  loader.release();
  server.instance.loading = false;
  EXPECT_EQ(client.run("GET k"), "nil");
}

TEST(Loading, OnlyReplayChangesTheData) {
  TestInstance server({.maxmemory = 1, .maxmemory_policy = config::EvictionPolicy::kAllKeysRandom});
  server.instance.loading = true;
  TestClient replay(server.instance, engine::Origin::kReplay);
  EXPECT_EQ(replay.run("SET k v PXAT 1"), "OK");
  replay.housekeeper.step();
  EXPECT_EQ(server.instance.keyspace.count(0).keys, 1);
  server.instance.loading = false;
  replay.housekeeper.step();
  EXPECT_EQ(server.instance.keyspace.count(0).keys, 0);
}

}  // namespace
}  // namespace cardis::testing
