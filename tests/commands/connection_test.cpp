#include <gmock/gmock.h>

#include "support/command_test.h"

namespace cardis::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

using Connection = CommandTest;

constexpr const char* kWrongPass = "-WRONGPASS invalid username-password pair or user is disabled.";
constexpr const char* kNoAuthReply = "-NOAUTH Authentication required.";

TEST_F(Connection, PingAndEcho) {
  EXPECT_EQ(run("PING"), "PONG");
  EXPECT_EQ(run("PING hi"), "\"hi\"");
  EXPECT_EQ(run("PING a b"), "-ERR wrong number of arguments for 'ping' command");
  EXPECT_EQ(run("ECHO hi"), "\"hi\"");
}

TEST_F(Connection, SelectSeparatesDatabases) {
  run("SADD k a");
  EXPECT_EQ(run("SELECT 15"), "OK");
  EXPECT_EQ(run("SCARD k"), "0");
  EXPECT_EQ(run("SELECT 16"), "-ERR DB index is out of range");
  EXPECT_EQ(run("SELECT -1"), "-ERR DB index is out of range");
  EXPECT_EQ(run("SELECT x"), "-ERR value is not an integer or out of range");
  EXPECT_EQ(client.session.db, 15);
}

TEST_F(Connection, HelloSwitchesProtocol) {
  EXPECT_EQ(run("HELLO 3 SETNAME app"),
            R"({"server": "redis", "version": "8.8.0", "proto": 3, "id": 1, "mode": "standalone", )"
            R"("role": "master", "modules": []})");
  EXPECT_EQ(run("CLIENT GETNAME"), "\"app\"");
  EXPECT_THAT(run("HELLO"), HasSubstr("\"proto\": 3"));
  EXPECT_THAT(run("HELLO 2"), HasSubstr("\"proto\", 2"));
}

TEST_F(Connection, ARefusedHelloChangesNothing) {
  EXPECT_EQ(run("HELLO 4"), "-NOPROTO unsupported protocol version");
  EXPECT_EQ(run("HELLO x"), "-ERR Protocol version is not an integer or out of range");
  EXPECT_EQ(run("HELLO 3 SETNAME a auth pw"), "-ERR Syntax error in HELLO option 'auth'");
  EXPECT_EQ(run("HELLO 3 AUTH default two words"),
            "-ERR Syntax error in HELLO option '(redacted)'");
  EXPECT_EQ(run("HELLO 3 SETNAME a AUTH bob pw"), kWrongPass);
  EXPECT_EQ(client.raw({"CLIENT", "GETNAME"}), "$-1\r\n");
}

TEST_F(Connection, AuthWithoutAPassword) {
  EXPECT_THAT(run("AUTH x"), StartsWith("-ERR AUTH <password> called without any password"));
  EXPECT_EQ(run("AUTH default x"), "OK");
  EXPECT_EQ(run("AUTH a b c"), "-ERR syntax error");
}

TEST_F(Connection, OnlyTheWholePasswordAdmits) {
  run("CONFIG SET requirepass abc");
  EXPECT_EQ(run("PING"), "PONG");
  TestClient other(server.instance);
  for (const char* attempt : {"AUTH ''", "AUTH ab", "AUTH abcabc", "AUTH ABC", "AUTH \"abc\\x00\"",
                              "AUTH bob abc", "HELLO 3 AUTH default abd"}) {
    EXPECT_EQ(other.run(attempt), kWrongPass) << attempt;
    EXPECT_EQ(other.run("PING"), kNoAuthReply);
  }
  EXPECT_THAT(other.run("HELLO 3"), StartsWith("-NOAUTH HELLO must be called"));
  EXPECT_EQ(other.run("AUTH abc"), "OK");
  EXPECT_EQ(other.run("AUTH wrong"), kWrongPass);
  EXPECT_EQ(other.run("PING"), "PONG");
}

TEST_F(Connection, ResetForgetsEverything) {
  run("CONFIG SET requirepass abc");
  for (const char* line : {"HELLO 3 SETNAME app", "SELECT 2", "WATCH k", "MULTI"}) run(line);
  EXPECT_EQ(run("RESET"), "RESET");
  EXPECT_EQ(run("PING"), kNoAuthReply);
  EXPECT_THAT(run("HELLO 2 AUTH default abc"), StartsWith("[\"server\""));
  EXPECT_THAT(bulk("CLIENT INFO"), ::testing::ContainsRegex("name= .* db=0 .* multi=-1 watch=0 "));
}

TEST_F(Connection, QuitRepliesThenCloses) {
  run("MULTI");
  EXPECT_EQ(run("QUIT"), "OK");
  EXPECT_EQ(client.session.state, engine::SessionState::kClosing);
}

}  // namespace
}  // namespace cardis::testing
