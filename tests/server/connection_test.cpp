#include <gtest/gtest.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include "server/live_server.h"

namespace cardis::testing {
namespace {

std::string repeat(std::string_view text, std::size_t times) {
  std::string all;
  all.reserve(text.size() * times);
  for (std::size_t i = 0; i < times; ++i) all += text;
  return all;
}

class ConcurrentConnections : public ::testing::Test {
 protected:
  LiveServer server;
  SocketClient client{server};
};

TEST_F(ConcurrentConnections, ShareDataOverTcpAndUnixSockets) {
  EXPECT_EQ(client.run("PFADD k a b c"), "1");
  EXPECT_EQ(SocketClient(server, server.config.current()->unixsocket).run("PFCOUNT k"), "3");
}

TEST_F(ConcurrentConnections, WorkOverIpv6) {
  SocketClient over_v6(server, "::1");
  if (!over_v6.connected()) GTEST_SKIP() << "this machine has no IPv6 loopback";
  EXPECT_NE(over_v6.run("CLIENT INFO").find(" addr=[::1]:"), std::string::npos);
}

TEST_F(ConcurrentConnections, AnswerWhatCameBeforeAMalformedRequestAndSpareOthers) {
  SocketClient clumsy(server);
  clumsy.send("PING\r\n*1\r\n+oops\r\nSET k v\r\n");
  EXPECT_EQ(clumsy.read(), "PONG");
  EXPECT_EQ(clumsy.read(), "ERR Protocol error: expected '$', got '+'");
  EXPECT_EQ(clumsy.read(), "closed");
  EXPECT_EQ(client.run("GET k"), "nil");
}

TEST_F(ConcurrentConnections, AnswerAClientThatHasClosedItsSide) {
  client.send(repeat("INCR n\r\n", 50'000));
  shutdown(client.descriptor(), SHUT_WR);
  for (int i = 1; i <= 50'000; ++i) ASSERT_EQ(client.read(), std::to_string(i));
  EXPECT_EQ(client.read(), "closed");
}

TEST_F(ConcurrentConnections, CarryValuesLargerThanAnyBuffer) {
  const std::string value = repeat("0123456789", 1'000'000);
  client.send("*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$10000000\r\n" + value + "\r\n");
  EXPECT_EQ(client.read(), "OK");
  EXPECT_TRUE(client.run("GET k") == value);
}

TEST_F(ConcurrentConnections, CompleteAPipelineWrittenWholeBeforeAnyReplyIsRead) {
  const std::string key(300, 'k');
  const std::string value(1000, 'v');
  client.run("SET " + key + ' ' + value);
  ASSERT_TRUE(client.send(repeat("*2\r\n$3\r\nGET\r\n$300\r\n" + key + "\r\n", 60'000)));
  for (int i = 0; i < 60'000; ++i) ASSERT_EQ(client.read(), value);
}

TEST_F(ConcurrentConnections, HoldLittleForAClientThatNeverReads) {
  server.config.update([](config::Settings& s) { s.client_backlog_limit = 1'000'000; });
  client.run("SETRANGE k 100000 x");
  SocketClient deaf(server);
  const std::string requests = repeat("GET k\r\n", 10'000);
  pollfd writable{.fd = deaf.descriptor(), .events = POLLOUT};
  int writes = 0;
  for (; writes < 2000 && poll(&writable, 1, 500) == 1; ++writes) {
    ASSERT_GT(::send(deaf.descriptor(), requests.data(), requests.size(), MSG_DONTWAIT), 0);
  }
  EXPECT_LT(writes, 2000) << "the server never pushed back";
  EXPECT_LT(Buffer::total_capacity(), 8'000'000U);
  EXPECT_EQ(client.run("PING"), "PONG");
}

TEST_F(ConcurrentConnections, EndAtTheInputAndOutputLimits) {
  client.run("SETRANGE k 100000 x");
  server.config.update([](config::Settings& settings) {
    settings.client_query_buffer_limit = 1'000'000;
    settings.client_output_limit = 1'000'000;
  });
  SocketClient talkative(server);
  talkative.send("*2\r\n$4\r\nECHO\r\n$2000000\r\n" + std::string(1'500'000, 'x'));
  EXPECT_EQ(talkative.read(), "closed");
  EXPECT_EQ(SocketClient(server).run("MGET" + repeat(" k", 1000)), "closed");
  EXPECT_EQ(client.run("STRLEN k"), "100001");
}

TEST_F(ConcurrentConnections, AreRefusedBeyondMaxclients) {
  client.run("CONFIG SET maxclients 1");
  EXPECT_EQ(SocketClient(server).read(), "ERR max number of clients reached");
}

TEST_F(ConcurrentConnections, EndWhenIdleForLongerThanTheTimeout) {
  client.run("CONFIG SET timeout 1");
  EXPECT_EQ(client.read(), "closed");
}

TEST_F(ConcurrentConnections, AreKeptAlive) {
  client.run("PING");
  int idle_seconds = 0;
  server.instance.clients.for_each([&](const engine::Session& session) {
    socklen_t size = sizeof idle_seconds;
    getsockopt(session.socket, IPPROTO_TCP, TCP_KEEPIDLE, &idle_seconds, &size);
  });
  EXPECT_EQ(idle_seconds, 300);
}

TEST_F(ConcurrentConnections, MaySendLargeRequestsOnlyOnceAuthenticated) {
  client.run("CONFIG SET requirepass secret");
  const std::string large = "*2\r\n$6\r\nSTRLEN\r\n$20000\r\n" + std::string(20'000, 'x') + "\r\n";
  SocketClient stranger(server);
  EXPECT_EQ(stranger.run("GET k"), "NOAUTH Authentication required.");
  stranger.send(large.substr(0, 100));
  EXPECT_EQ(stranger.read(), "ERR Protocol error: unauthenticated bulk length");

  SocketClient member(server);
  member.send("AUTH secret\r\n" + large);
  EXPECT_EQ(member.read(), "OK");
  EXPECT_EQ(member.read(), "0");
}

TEST_F(ConcurrentConnections, LeaveNoWatchOrQueuedWriteBehind) {
  {
    SocketClient leaver(server);
    for (const char* line : {"WATCH k", "MULTI", "SET k lost"}) leaver.run(line);
  }
  client.run("PING");
  EXPECT_TRUE(eventually([&] { return server.instance.clients.size() == 1; }));
  EXPECT_EQ(client.run("SET k v NX"), "OK");
}

TEST_F(ConcurrentConnections, LoseNoUpdateUnderOptimisticLocking) {
  client.run("SET n 0");
  std::vector<std::jthread> workers(4);
  for (std::jthread& worker : workers) {
    worker = std::jthread([&] {
      SocketClient own(server);
      for (int done = 0, attempts = 0; done < 100 && attempts < 100'000; ++attempts) {
        own.run("WATCH n");
        const int seen = std::stoi(own.run("GET n"));
        own.run("MULTI");
        own.run("SET n " + std::to_string(seen + 1));
        if (own.run("EXEC") == "OK") ++done;
      }
    });
  }
  workers.clear();
  EXPECT_EQ(client.run("GET n"), "400");
}

TEST_F(ConcurrentConnections, SeeKeysExpireWithoutBeingAsked) {
  client.run("SET k v PX 1");
  EXPECT_TRUE(eventually([&] { return server.instance.keyspace.count(0).keys == 0; }));
}

}  // namespace
}  // namespace cardis::testing
