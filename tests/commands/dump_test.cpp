#include "support/command_test.h"

namespace cardis::testing {
namespace {

class DumpCommands : public CommandTest {
 protected:
  DumpCommands() {
    run("SADD source a");
    payload = bulk("DUMP source");
    logged();
  }

  std::string restore(const std::string& key, const std::string& ttl,
                      std::vector<std::string> options = {}) {
    options.insert(options.begin(), {"RESTORE", key, ttl, payload});
    return call(options);
  }

  std::string payload;
};

TEST_F(DumpCommands, EveryTypeMovesUnchanged) {
  for (const char* make : {"SETBIT k 100 1", "SADD k a b", "R.SETBIT k 7 1", "R64.SETBIT k 7 1",
                           "DICT.ID k a b", "BF.ADD k a"}) {
    run("DEL k");
    run(make);
    payload = bulk("DUMP k");
    EXPECT_EQ(restore("copy", "0", {"REPLACE"}), "OK") << make;
    EXPECT_EQ(run("TYPE copy"), run("TYPE k"));
    EXPECT_EQ(bulk("DUMP copy"), payload);
  }
  EXPECT_EQ(run("DUMP missing"), "nil");
}

TEST_F(DumpCommands, ARelativeDeadlineIsLoggedAsAbsolute) {
  EXPECT_EQ(restore("k", "5000"), "OK");
  EXPECT_EQ(run("PTTL k"), "5000");
  TestInstance later;
  later.clock.advance(2000);
  TestClient replay(later.instance);
  replay.feed(server.take_log());
  EXPECT_EQ(replay.run("PTTL k"), "3000");
}

TEST_F(DumpCommands, APastDeadlineLeavesNoKey) {
  EXPECT_EQ(restore("k", "1", {"ABSTTL"}), "OK");
  EXPECT_EQ(logged(), "");
  EXPECT_EQ(restore("source", "1", {"ABSTTL", "REPLACE"}), "OK");
  EXPECT_EQ(logged(), "DEL source");
  EXPECT_EQ(run("EXISTS k source"), "0");
}

TEST_F(DumpCommands, RefusalsComeInRedisOrderAndChangeNothing) {
  EXPECT_EQ(restore("source", "-1", {"IDLETIME", "1", "FREQ", "1"}), "-ERR syntax error");
  EXPECT_EQ(restore("source", "-1", {"IDLETIME", "-1"}),
            "-ERR Invalid IDLETIME value, must be >= 0");
  EXPECT_EQ(restore("source", "-1", {"FREQ", "256"}),
            "-ERR Invalid FREQ value, must be >= 0 and <= 255");
  EXPECT_EQ(restore("source", "-1"), "-BUSYKEY Target key name already exists.");
  EXPECT_EQ(restore("source", "9223372036854775807", {"REPLACE"}),
            "-ERR invalid expire time in 'restore' command");
  payload[1] = 'x';
  EXPECT_EQ(restore("source", "-1", {"REPLACE"}), "-ERR Invalid TTL value, must be >= 0");
  EXPECT_EQ(restore("source", "0", {"REPLACE"}), "-ERR DUMP payload version or checksum are wrong");
  EXPECT_EQ(run("SCARD source"), "1");
  EXPECT_EQ(logged(), "");
}

TEST_F(DumpCommands, SetsTheIdleTime) {
  EXPECT_EQ(restore("k", "0", {"IDLETIME", "1000"}), "OK");
  EXPECT_EQ(run("OBJECT IDLETIME k"), "1000");
  EXPECT_EQ(restore("old", "0", {"IDLETIME", "9223372036854775807"}), "OK");
}

}  // namespace
}  // namespace cardis::testing
