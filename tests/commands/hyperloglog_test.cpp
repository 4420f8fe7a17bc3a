#include <string>
#include <vector>

#include "support/command_test.h"

namespace cardis::testing {
namespace {

using namespace std::string_literals;

class HyperLogLog : public CommandTest {
 protected:
  const std::string not_a_sketch = "-WRONGTYPE Key is not a valid HyperLogLog string value.";
  const std::string corrupt = "-INVALIDOBJ Corrupted HLL object detected";

  void add_numbers(const std::string& key, int from, int to) {
    std::vector<std::string> args = {"PFADD", key};
    for (int i = from; i < to; ++i) args.push_back(std::to_string(i));
    ASSERT_EQ(call(args), "1");
  }
};

TEST_F(HyperLogLog, AddRepliesAndLogsOnlyWhenSomethingChanged) {
  EXPECT_EQ(run("PFADD a"), "1");
  EXPECT_EQ(bulk("GET a"), "HYLL\1\0\0\0\0\0\0\0\0\0\0\x80\x7f\xff"s);
  EXPECT_EQ(run("PFADD a"), "0");
  EXPECT_EQ(run("PFADD a x y"), "1");
  EXPECT_EQ(run("PFADD a y x"), "0");
  EXPECT_EQ(logged(), "PFADD a\nPFADD a x y");
}

TEST_F(HyperLogLog, CountsAsRedisDoes) {
  EXPECT_EQ(run("PFCOUNT a"), "0");
  EXPECT_EQ(run("PFCOUNT a b"), "0");
  EXPECT_EQ(run("EXISTS a b"), "0");
  add_numbers("a", 0, 1000);
  EXPECT_EQ(run("PFCOUNT a"), "1001");
  add_numbers("b", 500, 100'000);
  EXPECT_EQ(run("PFCOUNT a b missing"), "99565");
  EXPECT_EQ(run("PFCOUNT b"), run("PFCOUNT b b"));
}

TEST_F(HyperLogLog, OnlyASingleKeyCountUsesTheCache) {
  run("PFADD a x y z");
  logged();
  EXPECT_EQ(run("PFCOUNT a a"), "3");
  EXPECT_EQ(logged(), "");
  EXPECT_EQ(run("PFCOUNT a"), "3");
  EXPECT_EQ(run("PFCOUNT a"), "3");
  EXPECT_EQ(logged(), "PFCOUNT a");

  run(R"(SETRANGE a 8 "\x09")");
  EXPECT_EQ(run("PFCOUNT a"), "9");
  EXPECT_EQ(run("PFCOUNT a a"), "3");
  run("PFADD a w");
  EXPECT_EQ(bulk("GETRANGE a 8 15"), "\x09\0\0\0\0\0\0\x80"s);
}

TEST_F(HyperLogLog, AReplicaCountsWithoutStoringTheCount) {
  run("PFADD a x y z");
  const std::string before = bulk("GET a");
  server.instance.is_replica = true;
  EXPECT_EQ(run("PFCOUNT a"), "3");
  EXPECT_EQ(bulk("GET a"), before);
}

TEST_F(HyperLogLog, MergeIncludesTheDestinationAndKeepsItsDeadline) {
  run("PFADD a x y z");
  run("PFADD b p q");
  run("EXPIRE a 100");
  EXPECT_EQ(run("PFMERGE d a b missing"), "OK");
  EXPECT_EQ(run("PFMERGE d a b"), "OK");
  EXPECT_EQ(run("PFCOUNT d"), "5");
  EXPECT_EQ(run("STRLEN d"), "32");
  EXPECT_EQ(run("TTL d"), "-1");
  EXPECT_EQ(run("PFMERGE a b"), "OK");
  EXPECT_EQ(run("PFCOUNT a"), "5");
  EXPECT_EQ(run("TTL a"), "100");

  run("PFDEBUG TODENSE b");
  run("PFMERGE d b");
  EXPECT_EQ(run("PFDEBUG ENCODING d"), "dense");
  EXPECT_EQ(run("PFMERGE empty"), "OK");
  EXPECT_EQ(run("STRLEN empty"), "18");
}

TEST_F(HyperLogLog, SketchesAreStrings) {
  add_numbers("a", 0, 5000);
  const std::string count = run("PFCOUNT a");
  call({"SET", "b", bulk("GET a")});
  EXPECT_EQ(run("PFCOUNT b b"), count);

  call({"SETRANGE", "a", "16", std::string(6000, '\0')});
  run("PFADD a 1 2 3 4 5 6 7 8");
  EXPECT_NE(run("PFCOUNT a"), count);
  EXPECT_EQ(run("PFCOUNT a"), run("PFCOUNT a a"));

  call({"SETRANGE", "a", "15", std::string(12289, '\xff')});
  EXPECT_EQ(run("PFCOUNT a"), "-9223372036854775808");
}

TEST_F(HyperLogLog, BadInputsAreReportedInOrderAndChangeNothing) {
  run("SET text hello");
  run("SADD set x");
  run("PFADD bad x");
  run("APPEND bad x");
  run("PFADD short");
  run("PFDEBUG TODENSE short");
  run("APPEND short x");
  logged();
  EXPECT_EQ(run("PFADD text x"), not_a_sketch);
  EXPECT_EQ(run("PFADD short x"), not_a_sketch);
  EXPECT_EQ(run("PFADD set x"),
            "-WRONGTYPE Operation against a key holding the wrong kind of value");
  EXPECT_EQ(run("PFCOUNT bad"), corrupt);
  EXPECT_EQ(run("PFCOUNT bad text"), corrupt);
  EXPECT_EQ(run("PFCOUNT text bad"), not_a_sketch);
  EXPECT_EQ(run("PFMERGE new bad"), corrupt);
  EXPECT_EQ(run("PFDEBUG TODENSE bad"), corrupt);
  EXPECT_EQ(logged(), "");
}

TEST_F(HyperLogLog, AnAddThatMeetsDamageLogsWhatItDidBefore) {
  call({"SET", "a", "HYLL\1\0\0\0\0\0\0\0\0\0\0\0\x5f\xff"s});  // half of the registers
  logged();
  EXPECT_EQ(call({"PFADD", "a", "", "a"}), corrupt);  // registers 5938 and 12711
  EXPECT_EQ(run("PFDEBUG DECODE a"), R"("Z:5938 v:2,1 Z:2253")");
  EXPECT_EQ(run("PFCOUNT a"), corrupt);  // and not the count that was cached
  EXPECT_NE(logged(), "");
}

TEST_F(HyperLogLog, ReplayGivesTheSameBytesUnderAnySparseLimit) {
  const std::vector<std::string> limits = {"0", "100", "3000", "10000"};
  for (const std::string& limit : limits) {
    ASSERT_EQ(run("CONFIG SET hll-sparse-max-bytes " + limit), "OK");
    add_numbers("small" + limit, 0, 10);
    add_numbers("medium" + limit, 0, 500);
    add_numbers("large" + limit, 0, 2500);
    call({"PFMERGE", "merged" + limit, "large10000", "medium3000"});
  }
  EXPECT_EQ(run("PFDEBUG ENCODING medium100"), "dense");
  EXPECT_EQ(run("PFDEBUG ENCODING large10000"), "sparse");

  TestInstance restarted({.hll_sparse_max_bytes = 20});
  TestClient replay(restarted.instance, engine::Origin::kReplay);
  replay.feed(server.take_log());
  for (const std::string& limit : limits) {
    for (const std::string get : {"GET small", "GET medium", "GET large", "GET merged"}) {
      EXPECT_EQ(replay.bulk(get + limit), bulk(get + limit)) << get << limit;
    }
  }
}

TEST_F(HyperLogLog, Debug) {
  run("PFADD a a");
  EXPECT_EQ(run("PFDEBUG decode a"), R"("Z:12711 v:2,1 Z:3672")");
  EXPECT_EQ(run("PFDEBUG ENCODING a"), "sparse");
  EXPECT_EQ(run("PFDEBUG GETREG a").find('2'), 1 + 3 * 12711);
  EXPECT_EQ(run("PFDEBUG TODENSE a"), "0");
  EXPECT_EQ(run("PFDEBUG DECODE a"), "-ERR HLL encoding is not sparse");
  EXPECT_EQ(run("PFDEBUG foo a"), "-ERR Unknown PFDEBUG subcommand 'foo'");
  EXPECT_EQ(run("PFDEBUG foo missing"), "-ERR The specified key does not exist");
  EXPECT_EQ(run("PFDEBUG SIMD OFF"), "disabled");
  EXPECT_EQ(run("PFSELFTEST"), "OK");
  EXPECT_EQ(run("PFDEBUG SIMD ON"), "enabled");
  EXPECT_EQ(run("PFSELFTEST"), "OK");
}

}  // namespace
}  // namespace cardis::testing
