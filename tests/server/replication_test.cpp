// Whole servers in one process, linked over loopback, on simulated disks.

#include <format>

#include "cardis/replication/node.h"
#include "persistence/random_load.h"
#include "server/live_server.h"

namespace cardis::persistence {
namespace {

config::Settings listening_settings() {
  config::Settings settings = logged_settings();
  settings.port = testing::free_port();
  settings.bind = {"127.0.0.1"};
  settings.io_threads = 2;
  settings.appendfsync = config::FsyncPolicy::kNo;
  return settings;
}

struct LinkedNode : Node {
  LinkedNode() : Node({}, listening_settings()) {
    instance.replication = &node;
    thread = std::thread([this] { server.run(); });
  }
  ~LinkedNode() {
    server.stop();
    thread.join();
  }

  void follow(const LinkedNode& primary) {
    EXPECT_EQ(run(std::format("REPLICAOF 127.0.0.1 {}", primary.config.current()->port)), "OK");
    ASSERT_TRUE(eventually([&] { return is_linked(); }));
  }
  bool is_linked() const { return node.status().link->state == replication::LinkState::kConnected; }
  replication::Point point() const { return node.status().history.end; }
  void expect_to_match(LinkedNode& primary) {
    // The primary may still be expiring keys, so its data is compared with itself too.
    Digest expected;
    Digest found;
    ASSERT_TRUE(eventually([&] {
      expected = primary.digest();
      primary.instance.journal.retry();
      if (point() != primary.point()) return false;
      found = digest();
      return primary.digest() == expected;
    }));
    EXPECT_EQ(found, expected);
  }

  server::Server server{instance};
  replication::Node node{instance, keeper};
  std::thread thread;
};

TEST(ConcurrentReplication, APrimaryItsReplicasAndTheirLogsHaveOneDigest) {
  LinkedNode primary;
  LinkedNode replica;
  LinkedNode chained;
  {
    BackgroundLoad load(primary.instance, random_step);
    const auto pass_time = [&] {
      for (int i = 0; i < 3; ++i) load.let_run(100), primary.clock.advance(30);
    };
    pass_time();
    replica.follow(primary);
    pass_time();
    chained.follow(replica);
    for (LinkedNode* cut : {&primary, &replica, &primary}) {
      pass_time();
      cut->run("PUBLISH channel message");
      cut->run("CLIENT KILL TYPE replica");
      cut->run("BGREWRITEAOF");
    }
    pass_time();
  }
  // With the clock set back, the server's own sweep finds no more keys to expire.
  primary.clock.set(0);
  replica.expect_to_match(primary);
  chained.expect_to_match(primary);

  ASSERT_TRUE(eventually([&] { return chained.keeper.status().logging; }));
  EXPECT_EQ(StillNode(chained.disk.files()).digest(), primary.digest());
}

TEST(ConcurrentReplication, RolesSwapUnderLoad) {
  LinkedNode first;
  LinkedNode second;
  LinkedNode* primary = &first;
  LinkedNode* replica = &second;
  replica->follow(*primary);
  {
    BackgroundLoad first_load(first.instance, random_step);
    BackgroundLoad second_load(second.instance, random_step);
    for (int round = 0; round < 4; ++round) {
      first_load.let_run(200);
      second_load.let_run(200);
      EXPECT_EQ(replica->run("REPLICAOF NO ONE"), "OK");
      std::swap(primary, replica);
      replica->follow(*primary);
    }
  }
  replica->expect_to_match(*primary);
}

TEST(ConcurrentReplication, AReplicaWhoseDiskFailsNeitherAcknowledgesNorBuffers) {
  LinkedNode primary;
  LinkedNode replica;
  replica.follow(primary);
  primary.run("SET first 1");
  EXPECT_EQ(primary.run("WAIT 1 0"), "1");
  const replication::Point logged = replica.point();

  replica.disk.fail("write");
  const std::string value(100'000, 'x');
  for (int i = 0; i < 100; ++i) primary.client.call({"SET", std::to_string(i), value});
  ASSERT_TRUE(eventually([&] { return replica.instance.journal.stuck(); }));
  EXPECT_EQ(primary.run("WAIT 1 50"), "0");
  // The first WAIT may end before its GETACK is logged. That moves the offset, but no SET does.
  EXPECT_LT(replica.point().offset - logged.offset, value.size());
  EXPECT_LT(replica.instance.keyspace.count(0).keys, 10);

  replica.disk.heal();
  EXPECT_EQ(primary.run("WAIT 1 0"), "1");
  EXPECT_EQ(StillNode(replica.disk.files()).digest(), primary.digest());
}

TEST(ConcurrentReplication, ASnapshotIsAcknowledgedOnlyOnceItIsOnDisk) {
  LinkedNode primary;
  LinkedNode replica;
  replica.run("SET old 1");
  const Digest old = replica.digest();
  replica.disk.fail("write", ".rdb");
  replica.follow(primary);
  primary.run("SET new 1");
  replica.expect_to_match(primary);
  EXPECT_EQ(primary.run("WAIT 1 50"), "0");
  EXPECT_EQ(StillNode(replica.disk.files()).digest(), old);

  replica.disk.heal();
  replica.run("BGREWRITEAOF");
  EXPECT_EQ(primary.run("WAIT 1 0"), "1");
  EXPECT_EQ(StillNode(replica.disk.files()).digest(), primary.digest());
}

TEST(ConcurrentReplication, AReplicasLagGoesByElapsedTimeAndNotByTheWallClock) {
  constexpr Millis kDay = 86'400'000;
  LinkedNode primary;
  LinkedNode replica;
  replica.follow(primary);
  ASSERT_TRUE(eventually([&] { return primary.instance.good_replicas == 1; }));
  // The replica stops acknowledging, as it waits for the stripe that the write needs.
  store::Transactor freeze(replica.instance.keyspace);
  freeze.declare_all();
  freeze.begin(0, store::Mode::kNeverExpire);
  primary.run("SET a 1");

  primary.clock.set(primary.clock.now() + kDay);
  EXPECT_THAT(primary.run("INFO replication"), HasSubstr("lag=0"));
  primary.clock.set(primary.clock.now() - 2 * kDay);
  EXPECT_TRUE(eventually([&] {
    primary.clock.advance(100);
    return primary.instance.good_replicas == 0;
  }));
}

}  // namespace
}  // namespace cardis::persistence
