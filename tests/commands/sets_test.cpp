#include <gmock/gmock.h>

#include "support/command_test.h"

namespace cardis::testing {
namespace {

using ::testing::StartsWith;

class SetCommands : public CommandTest {
 protected:
  void fill(const std::string& key, int size) {
    std::vector<std::string> words{"SADD", key};
    for (int i = 0; i < size; ++i) words.push_back("user:" + std::to_string(i));
    ASSERT_EQ(call(words), std::to_string(size));
  }
};

TEST_F(SetCommands, OnlyChangesAreLoggedAndTheLastMemberTakesTheKey) {
  EXPECT_EQ(run("SADD s a b a"), "2");
  EXPECT_EQ(run("SADD s b"), "0");
  EXPECT_EQ(run("SREM s z"), "0");
  EXPECT_EQ(run("SMOVE s s a"), "1");
  EXPECT_EQ(logged(), "SADD s a b a");
  EXPECT_EQ(run("SMISMEMBER s a z b"), "[1, 0, 1]");
  EXPECT_EQ(run("SREM s a z"), "1");
  EXPECT_EQ(run("SMOVE s t b"), "1");
  EXPECT_EQ(run("EXISTS s"), "0");
  EXPECT_EQ(run("SMEMBERS t"), R"(["b"])");
}

TEST_F(SetCommands, EditsKeepTheDeadlineAndStoresDropIt) {
  run("SADD s a");
  run("EXPIRE s 100");
  run("SADD s b");
  EXPECT_EQ(run("TTL s"), "100");
  EXPECT_EQ(run("SUNIONSTORE s s missing"), "2");
  EXPECT_EQ(run("TTL s"), "-1");
  EXPECT_EQ(run("SINTERSTORE s s missing"), "0");
  EXPECT_EQ(run("EXISTS s"), "0");
}

TEST_F(SetCommands, CombinesSets) {
  run("SADD a 1 2 3");
  run("SADD b 3 2 4");
  run("SET text x");
  run("HELLO 3");
  EXPECT_EQ(run("SDIFF a b"), R"(~["1"])");
  EXPECT_EQ(run("SINTERCARD 2 a b"), "2");
  EXPECT_EQ(run("SINTERCARD 2 a b LIMIT 1"), "1");
  EXPECT_EQ(run("SINTERCARD 3 a b"), "-ERR Number of keys can't be greater than number of args");
  EXPECT_THAT(run("SINTER missing text"), StartsWith("-WRONGTYPE"));
  EXPECT_THAT(run("SMOVE a text 1"), StartsWith("-WRONGTYPE"));
  EXPECT_EQ(run("SUNIONSTORE text a b"), "4");
}

TEST_F(SetCommands, PopsAreLoggedByTheirOutcome) {
  fill("s", 3000);
  TestInstance copy;
  TestClient replay(copy.instance);
  replay.feed(server.take_log());
  for (const char* pop : {"SPOP s", "SPOP s 0", "SPOP s 7", "SPOP s 2500"}) {
    run(pop);
    replay.feed(server.take_log());
    ASSERT_EQ(replay.bulk("DUMP s"), bulk("DUMP s")) << pop;
  }
  EXPECT_EQ(run("SCARD s"), "492");
  run("SPOP s 492");
  EXPECT_EQ(logged(), "DEL s");
  EXPECT_EQ(run("SPOP s"), "nil");
  EXPECT_EQ(run("SPOP s 1"), "[]");
}

TEST_F(SetCommands, DrawsWithAndWithoutRepeats) {
  run("SADD s a");
  EXPECT_EQ(run("SRANDMEMBER s"), R"("a")");
  EXPECT_EQ(run("SRANDMEMBER s 9223372036854775807"), R"(["a"])");
  EXPECT_EQ(run("SRANDMEMBER s -2"), R"(["a", "a"])");
  EXPECT_THAT(run("SRANDMEMBER s -9223372036854775807"), StartsWith("-ERR value is out of range"));
  call({"SADD", "long", std::string(std::size_t{1} << 20, 'x')});
  EXPECT_EQ(run("SRANDMEMBER long -1025"), "-ERR the reply would exceed 1 GiB");
}

TEST_F(SetCommands, ScansSmallSetsAtOnceAndLargeOnesInPages) {
  fill("small", 100);
  EXPECT_EQ(run("SSCAN small 0 MATCH *:42 COUNT 1"), R"(["0", ["user:42"]])");
  fill("large", 1000);
  std::string cursor = "0";
  std::size_t pages = 0;
  std::size_t members = 0;
  do {
    const std::string page = run("SSCAN large " + cursor + " COUNT 100");
    cursor = page.substr(2, page.find('"', 2) - 2);
    members += std::ranges::count(page, ':');
    ++pages;
  } while (cursor != "0");
  EXPECT_EQ(members, 1000);
  EXPECT_GT(pages, 5);
}

}  // namespace
}  // namespace cardis::testing
