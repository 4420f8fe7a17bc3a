#include <gmock/gmock.h>

#include "support/command_test.h"

namespace cardis::testing {
namespace {

using ::testing::MatchesRegex;

class Client : public CommandTest {
 protected:
  Client() { other.session.address = "127.0.0.1:50001"; }

  bool other_was_killed() {
    other.poll();
    return std::exchange(other.session.state, engine::SessionState::kRunning) ==
           engine::SessionState::kKilled;
  }

  TestClient other{server.instance};
};

TEST_F(Client, InfoDescribesTheConnection) {
  run("CLIENT SETNAME app");
  run("CLIENT SETINFO lib-name redis-py");
  run("CLIENT SETINFO LIB-VER 7.4");
  run("SELECT 3");
  server.clock.advance(5000);
  EXPECT_EQ(
      bulk("CLIENT INFO"),
      "id=1 addr=127.0.0.1:50000 laddr=127.0.0.1:6379 fd=-1 name=app age=5 idle=0 flags=N db=3 "
      "sub=0 psub=0 ssub=0 multi=-1 watch=0 qbuf=0 qbuf-free=0 argv-mem=0 multi-mem=0 obl=0 oll=0 "
      "omem=0 tot-mem=0 cmd=client|info user=default resp=2 lib-name=redis-py lib-ver=7.4 "
      "tot-cmds=4\n");
  EXPECT_EQ(other.run("CLIENT ID"), "2");
}

TEST_F(Client, LabelsCannotForgeFields) {
  EXPECT_EQ(run("CLIENT SETNAME 'a db=9'"),
            "-ERR Client names cannot contain spaces, newlines or special characters.");
  EXPECT_EQ(run("CLIENT SETINFO lib-ver \"a\\nb\""),
            "-ERR lib-ver cannot contain spaces, newlines or special characters.");
  EXPECT_EQ(run("CLIENT SETINFO x y"), "-ERR Unrecognized option 'x'");
  EXPECT_EQ(call({"CLIENT", "SETNAME", std::string(4097, 'a')}),
            "-ERR Client names cannot be longer than 4096 bytes.");
  EXPECT_EQ(run("CLIENT GETNAME"), "nil");
}

TEST_F(Client, ListFilters) {
  other.run("MULTI");
  server.clock.advance(2000);
  EXPECT_THAT(bulk("CLIENT LIST"),
              MatchesRegex("id=1 .*\nid=2 .* idle=2 flags=x .* cmd=multi .*\n"));
  EXPECT_THAT(bulk("CLIENT LIST ID 9 2"), MatchesRegex("id=2 [^\n]*\n"));
  EXPECT_EQ(bulk("CLIENT LIST TYPE replica"), "");
  EXPECT_EQ(run("CLIENT LIST TYPE x"), "-ERR Unknown client type 'x'");
  EXPECT_EQ(run("CLIENT LIST ID x"), "-ERR Invalid client ID");
}

TEST_F(Client, KillNeedsEveryFilterToPass) {
  server.clock.advance(10'000);
  for (const std::string filter : {"ID 2", "TYPE normal", "ADDR 127.0.0.1:50001", "USER default",
                                   "LADDR 127.0.0.1:6379", "MAXAGE 10"}) {
    EXPECT_EQ(run("CLIENT KILL " + filter), "1") << filter;
    EXPECT_TRUE(other_was_killed()) << filter;
  }
  for (const std::string filter : {"ID 1", "TYPE pubsub", "ID 2 ADDR x", "LADDR x", "MAXAGE 11"}) {
    EXPECT_EQ(run("CLIENT KILL " + filter), "0") << filter;
  }
  EXPECT_EQ(run("CLIENT KILL ID 2 TYPE"), "-ERR syntax error");
  EXPECT_EQ(run("CLIENT KILL ID 0"), "-ERR client-id should be greater than 0");
  EXPECT_EQ(run("CLIENT KILL USER bob"), "-ERR No such user 'bob'");
  EXPECT_FALSE(other_was_killed());
}

TEST_F(Client, KillByAddressAndOfItself) {
  EXPECT_EQ(run("CLIENT KILL 127.0.0.1:1"), "-ERR No such client");
  EXPECT_EQ(run("CLIENT KILL 127.0.0.1:50001"), "OK");
  EXPECT_TRUE(other_was_killed());
  EXPECT_EQ(run("CLIENT KILL ID 1 SKIPME no"), "1");
  EXPECT_EQ(client.session.state, engine::SessionState::kClosing);
}

TEST_F(Client, ReplyOffAndSkipStillRunCommands) {
  for (const char* line :
       {"CLIENT REPLY OFF", "SADD k a", "NONSENSE", "CLIENT REPLY SKIP", "PING", "PING"}) {
    EXPECT_EQ(run(line), "") << line;
  }
  EXPECT_EQ(run("CLIENT REPLY ON"), "OK");
  EXPECT_EQ(run("CLIENT REPLY SKIP"), "");
  EXPECT_EQ(run("SADD k b"), "");
  EXPECT_EQ(run("SCARD k"), "2");
}

TEST_F(Client, ReplySkipDropsAReplyThatComesLater) {
  engine::Session& session = client.session;
  session.reply_mode = engine::ReplyMode::kSkipThis;
  session.suspend().resume([](engine::Session& waiting) { waiting.reply.ok(); });
  EXPECT_EQ(client.poll(), "");
  EXPECT_EQ(run("PING"), "PONG");
}

}  // namespace
}  // namespace cardis::testing
