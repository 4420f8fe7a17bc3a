#include "support/command_test.h"

namespace cardis::testing {
namespace {

class Transactions : public CommandTest {
 protected:
  /// Watches "k", lets another client run `line`, and returns whether a transaction then runs.
  bool survives(std::string_view line) {
    run("WATCH k");
    other.run(line);
    run("MULTI");
    return run("EXEC") == "[]";
  }

  TestClient other{server.instance};
};

TEST_F(Transactions, RefuseCommandsOutOfPlace) {
  EXPECT_EQ(run("EXEC"), "-ERR EXEC without MULTI");
  EXPECT_EQ(run("DISCARD"), "-ERR DISCARD without MULTI");
  EXPECT_EQ(run("MULTI"), "OK");
  EXPECT_EQ(run("MULTI"), "-ERR MULTI calls can not be nested");
  EXPECT_EQ(run("WATCH k"), "-ERR WATCH inside MULTI is not allowed");
  EXPECT_EQ(run("UNWATCH"), "QUEUED");
  EXPECT_EQ(run("EXEC"), "[OK]");
}

TEST_F(Transactions, GoOnAfterACommandFails) {
  for (const char* line : {"MULTI", "SET k v", "INCR k", "GET k"}) run(line);
  EXPECT_EQ(other.run("GET k"), "nil");
  EXPECT_EQ(run("EXEC"), R"([OK, -ERR value is not an integer or out of range, "v"])");
}

TEST_F(Transactions, RunNothingAfterARefusedCommand) {
  for (const char* line : {"MULTI", "SET k v", "GET", "SET j v"}) run(line);
  EXPECT_EQ(run("EXEC"), "-EXECABORT Transaction discarded because of previous errors.");
  EXPECT_EQ(run("MGET k j"), "[nil, nil]");
}

TEST_F(Transactions, EndWhenExecIsRefused) {
  run("MULTI");
  EXPECT_EQ(run("EXEC now"),
            "-EXECABORT Transaction discarded because of: wrong number of arguments for 'exec' "
            "command");
  EXPECT_EQ(run("GET k"), "nil");
}

TEST_F(Transactions, KeepArgumentsWhileTheQueueGrows) {
  run("MULTI");
  std::string expected;
  for (int i = 0; i < 3000; ++i) {
    call({"APPEND", "k", std::to_string(i)});
    expected += std::to_string(i);
  }
  run("EXEC");
  EXPECT_EQ(bulk("GET k"), expected);
}

TEST_F(Transactions, AreLimitedInLength) {
  server.config.update([](config::Settings& settings) { settings.multi_max_commands = 2; });
  for (const char* line : {"MULTI", "INCR k", "INCR k"}) run(line);
  EXPECT_EQ(run("INCR k"),
            "-ERR transaction exceeds multi-max-commands or client-query-buffer-limit");
  EXPECT_EQ(run("EXEC"), "-EXECABORT Transaction discarded because of previous errors.");
}

TEST_F(Transactions, AreLoggedAsOneUnitAcrossDatabases) {
  for (const char* line : {"MULTI", "SET a 1", "GET a", "SELECT 2", "SET b 2", "EXEC"}) run(line);
  EXPECT_EQ(logged(), "MULTI\nSET a 1\nSELECT 2\nSET b 2\nEXEC");
}

TEST_F(Transactions, SeeSettingsChangedEarlierInThem) {
  for (const char* line : {"MULTI", "CONFIG SET hll-sparse-max-bytes 0", "PFADD k a"}) run(line);
  run("PFDEBUG ENCODING k");
  EXPECT_EQ(run("EXEC"), "[OK, 1, dense]");
}

TEST_F(Transactions, MayMixScansWithKeys) {
  for (const char* line : {"MULTI", "SET k v", "SCAN 0", "RANDOMKEY"}) run(line);
  EXPECT_EQ(run("EXEC"), R"([OK, ["0", ["k"]], "k"])");
}

TEST_F(Transactions, AbortOnlyWhenAWatchedKeyChanges) {
  EXPECT_TRUE(survives("FLUSHALL"));
  EXPECT_TRUE(survives("DEL k"));
  EXPECT_FALSE(survives("PFADD k a"));
  EXPECT_TRUE(survives("PFADD k a"));
  EXPECT_FALSE(survives("PFCOUNT k"));
  EXPECT_TRUE(survives("PFCOUNT k"));
  EXPECT_TRUE(survives("SET neighbour v"));
  EXPECT_FALSE(survives("EXPIRE k 100"));
  EXPECT_FALSE(survives("FLUSHDB"));
  other.run("SELECT 1");
  EXPECT_TRUE(survives("SET k v"));
}

TEST_F(Transactions, AbortWhenAWatchedKeyExpiresButNotIfItAlreadyHad) {
  run("SET k v PX 10");
  run("WATCH k");
  server.clock.advance(11);
  run("MULTI");
  EXPECT_EQ(run("EXEC"), "nil");

  run("SET k v PX 10");
  server.clock.advance(11);
  EXPECT_TRUE(survives("GET k"));
}

TEST_F(Transactions, ForgetWatchesOnUnwatchAndDiscard) {
  for (const char* line : {"WATCH a b a", "SET a 1", "UNWATCH", "MULTI"}) run(line);
  EXPECT_EQ(run("EXEC"), "[]");
  for (const char* line : {"WATCH a", "MULTI", "DISCARD", "SET a 2", "MULTI"}) run(line);
  EXPECT_EQ(run("EXEC"), "[]");
}

}  // namespace
}  // namespace cardis::testing
