#include <string>

#include "support/command_test.h"

namespace cardis::testing {
namespace {

using Keys = CommandTest;

TEST_F(Keys, CountsAndTypes) {
  run("MSET a 1 b 2");
  run("SADD s x");
  run("PFADD p x");
  EXPECT_EQ(run("EXISTS a a missing"), "2");
  EXPECT_EQ(run("TOUCH a s missing"), "2");
  EXPECT_EQ(run("TYPE s"), "set");
  EXPECT_EQ(run("TYPE p"), "string");
  EXPECT_EQ(run("DEL a a missing"), "1");
  EXPECT_EQ(run("UNLINK b s"), "2");
  EXPECT_EQ(run("TYPE s"), "none");
}

TEST_F(Keys, RenameCarriesTheDeadlineOrItsAbsence) {
  run("SET a 1 EX 10");
  run("SET b 2");
  EXPECT_EQ(run("RENAME missing missing"), "-ERR no such key");
  EXPECT_EQ(run("RENAME a a"), "OK");
  EXPECT_EQ(run("RENAMENX a a"), "0");
  EXPECT_EQ(run("RENAMENX a b"), "0");
  EXPECT_EQ(run("RENAMENX a c"), "1");
  EXPECT_EQ(run("TTL c"), "10");
  EXPECT_EQ(run("RENAME b c"), "OK");
  EXPECT_EQ(run("TTL c"), "-1");
  EXPECT_EQ(run("MGET a b c"), R"([nil, nil, "2"])");
}

TEST_F(Keys, CopiesAreIndependent) {
  run("SADD a x");
  run("EXPIRE a 10");
  EXPECT_EQ(run("COPY a b"), "1");
  run("SADD a y");
  EXPECT_EQ(run("COPY a b"), "0");
  EXPECT_EQ(run("SCARD b"), "1");
  EXPECT_EQ(run("COPY a b REPLACE"), "1");
  EXPECT_EQ(run("SCARD b"), "2");
  EXPECT_EQ(run("TTL b"), "10");
  EXPECT_EQ(run("COPY missing b REPLACE"), "0");
  EXPECT_EQ(run("COPY a a"), "-ERR source and destination objects are the same");
  EXPECT_EQ(run("COPY a b foo"), "-ERR syntax error");
}

TEST_F(Keys, MoveAndCopyBetweenDatabases) {
  run("SET k v PX 50");
  EXPECT_EQ(run("MOVE k 0"), "-ERR source and destination objects are the same");
  EXPECT_EQ(run("MOVE k 16"), "-ERR DB index is out of range");
  EXPECT_EQ(run("COPY k k DB 1"), "1");
  EXPECT_EQ(run("MOVE k 1"), "0");
  EXPECT_EQ(run("MOVE k 2"), "1");
  EXPECT_EQ(run("EXISTS k"), "0");
  run("SELECT 2");
  EXPECT_EQ(run("PTTL k"), "50");
}

TEST_F(Keys, MovingOntoAnExpiredKeyReplays) {
  run("SET k old PX 50");
  run("MOVE k 1");
  server.clock.advance(100);
  run("SET k new");
  EXPECT_EQ(run("MOVE k 1"), "1");

  TestInstance restarted;
  TestClient replay(restarted.instance, engine::Origin::kReplay);
  replay.feed(server.take_log());
  replay.run("SELECT 1");
  EXPECT_EQ(replay.bulk("GET k"), "new");
}

TEST_F(Keys, ListingsFilterAndHideExpiredKeys) {
  EXPECT_EQ(run("RANDOMKEY"), "nil");
  run("SET gone v PX 1");
  server.clock.advance(2);
  run("SADD set x");
  EXPECT_EQ(run("RANDOMKEY"), R"("set")");
  run("SET text v");
  EXPECT_EQ(run("KEYS [gt]*"), R"(["text"])");
  EXPECT_EQ(run("SCAN 0 TYPE SET"), R"(["0", ["set"]])");
  EXPECT_EQ(run("SCAN 0 MATCH *x* COUNT 100"), R"(["0", ["text"]])");
  EXPECT_EQ(run("SCAN 0 TYPE unheard-of"), R"(["0", []])");
  EXPECT_EQ(run("SCAN 18446744073709551615"), R"(["0", []])");
  EXPECT_EQ(run("SCAN -1"), "-ERR invalid cursor");
  EXPECT_EQ(run("SCAN 0 COUNT 0"), "-ERR syntax error");
}

TEST_F(Keys, ScanPagesThroughEveryKey) {
  for (int i = 0; i < 100; ++i) run("SET key" + std::to_string(i) + " v");
  std::string replies;
  std::string cursor = "0";
  int pages = 0;
  do {
    const std::string reply = run("SCAN " + cursor);
    cursor = reply.substr(2, reply.find('"', 2) - 2);
    replies += reply;
    ++pages;
  } while (cursor != "0");
  EXPECT_GE(pages, 5);
  for (int i = 0; i < 100; ++i) {
    EXPECT_NE(replies.find("\"key" + std::to_string(i) + '"'), std::string::npos) << i;
  }
}

TEST_F(Keys, Inspection) {
  run("MSET number 12 text abc");
  run("PFADD sketch x");
  EXPECT_EQ(bulk("OBJECT ENCODING number"), "int");
  EXPECT_EQ(bulk("OBJECT ENCODING text"), "embstr");
  EXPECT_EQ(bulk("OBJECT ENCODING sketch"), "raw");
  EXPECT_EQ(run("OBJECT ENCODING missing"), "nil");

  server.clock.advance(5000);
  run("EXISTS text");
  run("TOUCH number");
  EXPECT_EQ(run("OBJECT IDLETIME text"), "5");
  EXPECT_EQ(run("OBJECT IDLETIME number"), "0");

  const int small = std::stoi(run("MEMORY USAGE sketch"));
  run("PFDEBUG TODENSE sketch");
  EXPECT_NEAR(std::stoi(run("MEMORY USAGE sketch SAMPLES 0")) - small, 12400, 100);
  EXPECT_EQ(run("MEMORY USAGE sketch SAMPLES -1"), "-ERR syntax error");
  EXPECT_EQ(run("MEMORY USAGE missing"), "nil");
}

}  // namespace
}  // namespace cardis::testing
