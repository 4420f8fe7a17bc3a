#include "replication/applier.h"

#include <gmock/gmock.h>

#include "replication/errors.h"
#include "replication/own_types.h"
#include "replication/wire.h"
#include "support/command_test.h"

namespace cardis::replication {
namespace {

using ::testing::HasSubstr;

class ApplierTest : public testing::CommandTest {
 protected:
  /// Returns why the link would stop, if it would.
  std::string apply(std::string_view lines) {
    try {
      const std::string bytes = wire(lines);
      EXPECT_EQ(applier->apply(bytes), bytes.size());
      return "";
    } catch (const Divergence& error) {
      applier.emplace(server.instance);
      return error.what();
    }
  }

  /// As after a snapshot in which "hash" was left out.
  void leave_out_hash() {
    run("CONFIG SET skip-unsupported-types yes");
    persistence::SkippedKeys skipped;
    skipped.note_key(0, "hash");
    applier.emplace(server.instance, 0, std::move(skipped));
  }

  std::optional<Applier> applier{server.instance};
};

TEST_F(ApplierTest, ResumesFromACutAtAnyByte) {
  const std::string stream =
      wire("SELECT 1 ; INCR n ; MULTI ; INCR n ; SELECT 2 ; INCR n ; EXEC ; ping ; INCR n");
  for (std::size_t cut = 0; cut <= stream.size(); ++cut) {
    run("FLUSHALL");
    applier.emplace(server.instance);
    const std::size_t offset = applier->apply(stream.substr(0, cut));
    applier->drop_unfinished();
    EXPECT_EQ(applier->apply(stream.substr(offset)), stream.size() - offset);
    for (const char* select : {"SELECT 1", "SELECT 2"}) {
      run(select);
      EXPECT_EQ(run("GET n"), "\"2\"") << cut;
    }
  }
}

TEST_F(ApplierTest, AppliesATransactionOnlyOnceItIsWhole) {
  const std::string stream = wire("MULTI ; SET a 1 ; REPLCONF GETACK * ; SET b 2 ; EXEC");
  for (std::size_t size = 0; size < stream.size(); ++size) {
    ASSERT_EQ(applier->apply(stream.substr(0, size)), 0);
  }
  EXPECT_EQ(run("DBSIZE"), "0");
  EXPECT_EQ(applier->apply(stream), stream.size());
  EXPECT_EQ(logged(), "MULTI\nSET a 1\nSET b 2\nEXEC");
  EXPECT_TRUE(applier->take_ack_request());
  EXPECT_FALSE(applier->take_ack_request());
}

TEST_F(ApplierTest, RunsNothingAfterAFault) {
  EXPECT_THAT(apply("SET a x ; INCR a ; SET late 1"), HasSubstr("\"INCR\" fails"));
  EXPECT_THAT(apply("MULTI ; SADD a m ; SET late 1 ; EXEC"), HasSubstr("WRONGTYPE"));
  EXPECT_THAT(apply("MULTI ; SET late 1 ; HSET h f v ; EXEC"), HasSubstr("skip-unsupported-types"));
  EXPECT_THAT(apply("SELECT 99 ; SET late 1"), HasSubstr("out of range"));
  EXPECT_THAT(apply("CONFIG SET requirepass x ; SET late 1"), HasSubstr("\"CONFIG\""));
  EXPECT_EQ(run("KEYS *"), "[\"a\"]");
  EXPECT_THROW(applier->apply("*1\r\n!"), Divergence);
}

TEST_F(ApplierTest, GoesOnAfterTheErrorThatADamagedSketchAlsoGaveThePrimary) {
  const std::string damaged = R"(SET h "HYLL\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x80\x00")";
  EXPECT_EQ(apply(damaged + " ; PFADD h a ; SET next 1"), "");
  EXPECT_THAT(run("PFADD h a"), HasSubstr("INVALIDOBJ"));
  EXPECT_EQ(run("EXISTS next"), "1");
}

TEST_F(ApplierTest, RemovesAKeyThatALeftOutOneOverwrites) {
  leave_out_hash();
  for (const std::string command :
       {"RENAME hash k", "COPY hash k REPLACE", "ZUNIONSTORE k 1 z", "ZRANGESTORE k z 0 -1",
        "SORT list BY store GET store STORE other STORE k", "GEORADIUS g 1 2 3 km STOREDIST k",
        "RESTORE k 0 \"\\x04 of a hash\" REPLACE",
        "SELECT 1 ; COPY hash k DB 0 REPLACE ; SELECT 0"}) {
    EXPECT_EQ(apply("MULTI ; SET k v ; " + command + " ; EXEC"), "");
    EXPECT_EQ(run("EXISTS k"), "0") << command;

    testing::TestInstance restarted;
    testing::TestClient replay(restarted.instance, engine::Origin::kReplay);
    replay.feed(server.take_log());
    EXPECT_EQ(restarted.instance.keyspace.count(0).keys, 0) << command;
  }
}

TEST_F(ApplierTest, KeepsAKeyThatOverwritesALeftOutOne) {
  leave_out_hash();
  EXPECT_EQ(apply("HSET other f v ; SET hash xx XX ; MSETEX 1 other xx XX ; RENAME other moved"),
            "");
  EXPECT_EQ(run("MGET hash moved"), R"(["xx", "xx"])");
  EXPECT_EQ(applier->skipped().commands(), 1);
}

TEST_F(ApplierTest, StopsWhereALeftOutKeyCouldMakeAKeptOneWrong) {
  for (const char* lines :
       {"SET hash v KEEPTTL", "BF.ADD hash item", "RENAME hash k ; SET k v KEEPTTL",
        "RPUSH l v ; PEXPIREAT l 9 ; SET l v KEEPTTL",
        "MOVE hash 1 ; SELECT 1 ; SET hash v KEEPTTL", "BITFIELD k SET u8 0 1", "SWAPDB 0 1",
        "SOME.MODULE k", "RESTORE k 0 \"\\x00 damaged\""}) {
    leave_out_hash();
    EXPECT_NE(apply(lines), "") << lines;
  }
  leave_out_hash();
  EXPECT_EQ(apply("SET new v KEEPTTL ; DEL hash ; SET hash v KEEPTTL"), "");
}

TEST_F(ApplierTest, EveryWriteOfAnOwnTypeIsKeptFromOtherReplicas) {
  run("BF.ADD filter item");
  const std::string shared = wire("SET a.b 1 ; RESTORE s 0 \"\\x02 a set\"");
  for (const std::string& own :
       {wire("uv.apply c"), wire("RESTORE b 0 " + quote(client.bulk("DUMP filter")))}) {
    OwnWriteScreen screen;
    std::string passed;
    for (const std::string& part : {shared, own, shared}) {
      for (const char byte : part) passed += screen.pass({&byte, 1});
    }
    EXPECT_EQ(passed, shared);
    EXPECT_TRUE(screen.stopped_by());
  }
  OwnKeyFinder finder(server.instance);
  EXPECT_THROW(finder.check(), Refusal);
  run("MOVE filter 3");
  EXPECT_THROW(finder.check(), Refusal);
  run("FLUSHALL");
  EXPECT_NO_THROW(finder.check());
}

}  // namespace
}  // namespace cardis::replication
