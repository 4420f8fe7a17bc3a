// One client's long work, or a busy lock or disk, must not hold up the others.

#include <gmock/gmock.h>
#include <poll.h>
#include <sys/socket.h>

#include <format>
#include <latch>

#include "cardis/journal/log_file.h"
#include "cardis/store/transactor.h"
#include "server/live_server.h"
#include "support/simulated_disk.h"

namespace cardis::testing {
namespace {

using ::testing::StartsWith;

class ConcurrentLongRequests : public ::testing::Test {
 protected:
  static bool has_reply(const SocketClient& client) {
    pollfd readable{.fd = client.descriptor(), .events = POLLIN};
    return poll(&readable, 1, 20) != 0;
  }

  /// Each loop has one of these two.
  void expect_others_served() {
    for (SocketClient* client : {&first_, &second_}) EXPECT_EQ(client->run("PING"), "PONG");
  }

  void fill_set(const std::string& key, int members) {
    for (int start = 0; start < members; start += 500) {
      std::string line = "SADD " + key;
      for (int i = start; i < start + 500; ++i) line += std::format(" m{}", i);
      ASSERT_EQ(first_.run(line), "500");
    }
  }

  LiveServer server_;
  SocketClient first_{server_};
  SocketClient second_{server_};
  SocketClient slow_{server_};
};

TEST_F(ConcurrentLongRequests, ALockThatIsLongInComingParksOnlyItsClient) {
  store::Transactor holder(server_.instance.keyspace);
  holder.declare("held");
  holder.begin(0);
  slow_.send("SET held v PX 60000\r\nDBSIZE\r\n");
  EXPECT_FALSE(has_reply(slow_));
  expect_others_served();
  holder.release();
  EXPECT_EQ(slow_.read(), "OK");
  EXPECT_EQ(slow_.read(), "1");
}

TEST_F(ConcurrentLongRequests, RepliesKeepTheirOrderAndReachAClientThatHasStoppedSending) {
  fill_set("big", 60'000);
  slow_.send(
      "SUNIONSTORE copy big\r\nSADD copy new\r\nMULTI\r\nSINTERCARD 2 big copy\r\nINCR n\r\n"
      "EXEC\r\nSCARD copy\r\n");
  shutdown(slow_.descriptor(), SHUT_WR);
  for (const char* reply : {"60000", "1", "OK", "QUEUED", "QUEUED", "60000,1", "60001", "closed"}) {
    EXPECT_EQ(slow_.read(), reply);
  }
}

TEST_F(ConcurrentLongRequests, WhatAClientSentBeforeItLeftStillRuns) {
  fill_set("big", 60'000);
  SocketClient(server_).send("SET before 1\r\nSUNIONSTORE copy big\r\nSET after 1\r\n");
  EXPECT_TRUE(eventually([&] { return first_.run("EXISTS before copy after") == "3"; }));
  EXPECT_TRUE(eventually([&] { return server_.instance.clients.size() == 3; }));
}

TEST_F(ConcurrentLongRequests, MaxmemoryBoundsATransactionsValuesAndRepliesToo) {
  ASSERT_EQ(slow_.run("CONFIG SET maxmemory 20mb maxmemory-policy allkeys-lru"), "OK");
  slow_.send("MULTI\r\nSETRANGE a 12000000 x\r\nSETRANGE b 12000000 x\r\nEXEC\r\n");
  for (const char* reply : {"OK", "QUEUED", "QUEUED"}) ASSERT_EQ(slow_.read(), reply);
  EXPECT_THAT(slow_.read(), StartsWith("12000001,OOM"));

  for (const char* line : {"MULTI", "INCR n", "GET a", "GET a", "GET a", "INCR n"}) slow_.run(line);
  EXPECT_EQ(slow_.run("EXEC"), "closed");
  EXPECT_EQ(first_.run("GET n"), "2");
}

TEST_F(ConcurrentLongRequests, ALongWriteIsAtomicWhileItsSourceChanges) {
  fill_set("big", 60'000);
  int added = 0;
  for (int round = 0; round < 3; ++round) {
    slow_.send("MULTI\r\nSUNIONSTORE copy big\r\nSCARD big\r\nEXEC\r\n");
    for (const char* reply : {"OK", "QUEUED", "QUEUED"}) ASSERT_EQ(slow_.read(), reply);
    do {
      ASSERT_EQ(first_.run(std::format("SADD big extra{}", added++)), "1");
    } while (!has_reply(slow_) && added < 1000);
    const std::string sizes = slow_.read();
    EXPECT_EQ(sizes, std::format("{0},{0}", slow_.run("SCARD copy")));
  }
  EXPECT_EQ(slow_.run("SCARD big"), std::to_string(60'000 + added));
}

TEST_F(ConcurrentLongRequests, AHugeValueGoesInAndOutWhole) {
  std::string value(24 << 20, 'x');
  for (std::size_t i = 0; i < value.size(); i += 4099) value[i] = static_cast<char>('a' + i % 26);
  slow_.send(
      std::format("*3\r\n$3\r\nSET\r\n$1\r\nk\r\n${}\r\n{}\r\nCOPY k twin\r\n"
                  "SETRANGE k 0 !\r\nGET twin\r\nGETRANGE k 0 1\r\n",
                  value.size(), value));
  EXPECT_EQ(slow_.read(), "OK");
  EXPECT_EQ(slow_.read(), "1");
  EXPECT_EQ(slow_.read(), std::to_string(value.size()));
  EXPECT_TRUE(slow_.read() == value);
  EXPECT_EQ(slow_.read(), "!x");
}

TEST_F(ConcurrentLongRequests, WhatMaxmemoryCouldNeverHoldIsRefusedAndEvictsNothing) {
  ASSERT_EQ(slow_.run("SETRANGE k 5000000 x"), "5000001");
  ASSERT_EQ(slow_.run("CONFIG SET maxmemory 20mb maxmemory-policy allkeys-lru"), "OK");
  for (const char* command :
       {"MGET k k k k k k k k k k", "BF.RESERVE b 0.01 100000000", "SETBIT b 4000000000 1",
        "SETRANGE k 30000000 x", "BF.INSERT b CAPACITY 100000000 ITEMS x"}) {
    EXPECT_THAT(slow_.run(command), StartsWith("OOM")) << command;
  }
  EXPECT_EQ(slow_.run("SET small v"), "OK");
  EXPECT_EQ(slow_.run("DBSIZE"), "2");
}

TEST_F(ConcurrentLongRequests, ASlowSyncHoldsOnlyTheRepliesThatDependOnIt) {
  SimulatedDisk disk;
  journal::Journal& journal = server_.instance.journal;
  ASSERT_EQ(first_.run("SET quiet v"), "OK");
  journal.switch_file(std::make_shared<journal::LogFile>(disk.create("log")));
  journal.retry();
  journal.admit(1000);
  journal.sync_each_commit(true);
  journal.set_helped(true);
  std::latch syncing(1);
  std::latch may_finish(1);
  disk.set_hook([&](std::string_view operation, const auto&) {
    if (operation == "sync") syncing.count_down(), may_finish.wait();
    return 0;
  });
  std::string written = "written";
  while (store::Key(written).stripe == store::Key("quiet").stripe) written += '+';
  slow_.send("SET " + written + " v\r\n");
  ASSERT_TRUE(eventually([&] { return journal.appended() > journal.committed(); }));
  {
    const std::jthread helper([&] { journal.retry(); });
    syncing.wait();
    expect_others_served();
    EXPECT_EQ(first_.run("GET quiet"), "v");
    EXPECT_FALSE(has_reply(slow_));
    may_finish.count_down();
  }
  EXPECT_EQ(slow_.read(), "OK");
  journal.switch_file(nullptr);
  journal.retry();
  journal.rebase();
}

}  // namespace
}  // namespace cardis::testing
