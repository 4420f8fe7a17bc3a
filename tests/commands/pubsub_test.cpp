#include <gmock/gmock.h>

#include "support/command_test.h"

namespace cardis::testing {
namespace {

class PubSubTest : public CommandTest {
 protected:
  TestClient publisher{server.instance};
};

TEST_F(PubSubTest, DeliversToEachSubscriberOfAChannel) {
  EXPECT_EQ(run("SUBSCRIBE a b a"),
            "[\"subscribe\", \"a\", 1]\n[\"subscribe\", \"b\", 2]\n[\"subscribe\", \"a\", 2]");
  {
    TestClient other(server.instance);
    other.run("HELLO 3");
    other.run("SUBSCRIBE a");
    EXPECT_EQ(publisher.run("PUBLISH a one"), "2");
    EXPECT_EQ(other.poll(), R"(>["message", "a", "one"])");
    EXPECT_EQ(other.run("GET key"), "nil");
  }
  EXPECT_EQ(publisher.run("PUBLISH a two"), "1");
  EXPECT_EQ(publisher.run("PUBLISH c three"), "0");
  EXPECT_EQ(client.poll(), "[\"message\", \"a\", \"one\"]\n[\"message\", \"a\", \"two\"]");
  EXPECT_EQ(logged(), "");
}

TEST_F(PubSubTest, AllowsFewCommandsWhileListening) {
  run("SUBSCRIBE a");
  EXPECT_THAT(run("GET key"), ::testing::StartsWith("-ERR Can't execute 'get'"));
  EXPECT_EQ(run("PING"), R"(["pong", ""])");
  EXPECT_THAT(publisher.run("CLIENT LIST TYPE pubsub"), ::testing::HasSubstr("flags=P db=0 sub=1"));
  EXPECT_EQ(run("RESET"), "RESET");
  EXPECT_EQ(run("PING"), "PONG");
  EXPECT_EQ(publisher.run("PUBLISH a one"), "0");
  EXPECT_EQ(publisher.run("CLIENT KILL TYPE pubsub"), "0");
}

TEST_F(PubSubTest, SendsNoMessageAfterConfirmingAnUnsubscription) {
  run("SUBSCRIBE a");
  publisher.run("PUBLISH a one");
  EXPECT_EQ(run("UNSUBSCRIBE"), "[\"message\", \"a\", \"one\"]\n[\"unsubscribe\", \"a\", 0]");
  EXPECT_EQ(client.poll(), "");
  EXPECT_EQ(run("UNSUBSCRIBE"), R"(["unsubscribe", nil, 0])");
}

TEST_F(PubSubTest, DisconnectsASubscriberThatFallsTooFarBehind) {
  run("SUBSCRIBE a");
  const std::string message(engine::Subscriber::kMostUnreadBytes / 8, 'x');
  for (int i = 0; i < 9; ++i) publisher.call({"PUBLISH", "a", message});
  EXPECT_EQ(client.poll(), "");
  EXPECT_EQ(client.session.state, engine::SessionState::kKilled);
}

}  // namespace
}  // namespace cardis::testing
