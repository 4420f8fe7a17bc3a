#include <string>

#include "support/command_test.h"

namespace cardis::testing {
namespace {

using Expiry = CommandTest;

TEST_F(Expiry, EveryFormIsLoggedAsAnInstant) {
  run("SET k v");
  logged();
  for (const std::string command : {"EXPIRE k 10 NX", "PEXPIRE k 10000", "EXPIREAT k 1767225610",
                                    "PEXPIREAT k 1767225610000 XX"}) {
    EXPECT_EQ(run(command), "1");
    EXPECT_EQ(logged(), "PEXPIREAT k 1767225610000") << command;
  }
  EXPECT_EQ(run("EXPIRE missing 10"), "0");
  EXPECT_EQ(run("EXPIRE k 0"), "1");
  EXPECT_EQ(logged(), "DEL k");
}

TEST_F(Expiry, AKeyLastsThroughItsLastMillisecond) {
  run("SET k v PX 100");
  logged();
  server.clock.advance(100);
  EXPECT_EQ(run("PTTL k"), "0");
  server.clock.advance(1);
  EXPECT_EQ(run("PTTL k"), "-2");
  EXPECT_EQ(logged(), "DEL k");
}

TEST_F(Expiry, SecondsAreRounded) {
  run("SET k v PX 9500");
  EXPECT_EQ(run("TTL k"), "10");
  EXPECT_EQ(run("EXPIRETIME k"), "1767225610");
  EXPECT_EQ(run("PEXPIRETIME k"), "1767225609500");
  server.clock.advance(1);
  EXPECT_EQ(run("TTL k"), "9");
  run("PEXPIREAT k 9223372036854775807");
  EXPECT_EQ(run("EXPIRETIME k"), "9223372036854776");
  EXPECT_EQ(run("PERSIST k"), "1");
  EXPECT_EQ(run("PERSIST k"), "0");
  EXPECT_EQ(run("EXPIRETIME k"), "-1");
}

TEST_F(Expiry, Conditions) {
  run("SET k v");
  EXPECT_EQ(run("EXPIRE k 100 GT"), "0");
  EXPECT_EQ(run("EXPIRE k -1 XX"), "0");
  EXPECT_EQ(run("EXPIRE k 100 XX LT"), "0");
  EXPECT_EQ(run("EXPIRE k 100 LT"), "1");
  EXPECT_EQ(run("EXPIRE k 100 LT"), "0");
  EXPECT_EQ(run("EXPIRE k 100 GT"), "0");
  EXPECT_EQ(run("EXPIRE k 200 NX"), "0");
  EXPECT_EQ(run("EXPIRE k 200 xx gt"), "1");
  EXPECT_EQ(run("TTL k"), "200");
}

TEST_F(Expiry, RefusesBadArguments) {
  EXPECT_EQ(run("EXPIRE k x foo"), "-ERR Unsupported option foo");
  EXPECT_EQ(run("EXPIRE k 1 NX GT"),
            "-ERR NX and XX, GT or LT options at the same time are not compatible");
  EXPECT_EQ(run("EXPIRE k 1 GT LT"), "-ERR GT and LT options at the same time are not compatible");
  EXPECT_EQ(run("EXPIRE k -9223372036854775807"), "-ERR invalid expire time in 'expire' command");
  EXPECT_EQ(run("PEXPIRE k 9223372036854775807"), "-ERR invalid expire time in 'pexpire' command");
}

// A later record may lift the deadline, and a key that did expire has its own DEL.
TEST_F(Expiry, ReplayKeepsKeysWhoseDeadlineHasPassed) {
  TestClient replay(server.instance, engine::Origin::kReplay);
  replay.run("SET a v PXAT 1");
  replay.run("SET b v");
  replay.run("PEXPIREAT b -9223372036854775808");
  EXPECT_EQ(replay.run("PERSIST a"), "1");
  EXPECT_EQ(replay.run("EXISTS b"), "1");
  EXPECT_EQ(run("MGET a b"), R"(["v", nil])");
}

}  // namespace
}  // namespace cardis::testing
