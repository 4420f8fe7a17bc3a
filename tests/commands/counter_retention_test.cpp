// Retention, with a clock that is right and with one that is not.

#include <gmock/gmock.h>

#include "cardis/types/uv/counter.h"
#include "commands/counter_test.h"

namespace cardis::testing {
namespace {

using ::testing::HasSubstr;
using types::uv::kDay;
using types::uv::kHour;

class CounterRetention : public CounterTest {
 protected:
  static constexpr Millis kYear = 365 * kDay;

  /// Makes `k`, with a large bucket yesterday and a small one today.
  void fill() {
    run("UV.CREATE k RETENTION 7d");
    run("UV.ADD k -1d" + numbered_ids(0, 1000));
    run("UV.ADD k now a");
  }
  void jump(Millis distance) { server.clock.set(server.clock.now() + distance); }
  /// Lets time pass, and then does all that might free a bucket.
  void provoke_trim(Millis duration) {
    server.clock.advance(duration);
    client.housekeeper.retention.step();
    EXPECT_EQ(run("UV.ALTER k RETENTION 6d"), "OK");
    EXPECT_EQ(run("UV.ALTER k RETENTION 7d"), "OK");
  }
};

TEST_F(CounterRetention, ExpiredBucketsAreGoneBeforeTheyAreFreed) {
  run("UV.CREATE k RETENTION 2d");
  run("UV.ADD k -2d" + numbered_ids(0, 2000));
  run("UV.ADD k -1d a");
  run("UV.ADD k now b");
  server.clock.advance(kDay);
  logged();
  EXPECT_EQ(run("UV.COUNT k - +"), "2");
  EXPECT_EQ(run("UV.SERIES k - + WINDOW 2"), "[[1767225600000, 2]]");
  EXPECT_THAT(run("UV.INFO k"), HasSubstr(R"("buckets", 2, "sketch_buckets", 0)"));
  EXPECT_EQ(logged(), "");

  EXPECT_GT(memory("k"), 12'000);
  EXPECT_EQ(run("UV.ALTER k RETENTION none"), "OK");
  EXPECT_LT(memory("k"), 1000);
  EXPECT_THAT(run("UV.COUNT k -3d now"), HasSubstr("before retention"));
  EXPECT_THAT(run("UV.ADD k -3d late"), HasSubstr("older than retention"));
}

TEST_F(CounterRetention, IdleCountersAreTrimmedInTheBackground) {
  run("SELECT 3");
  run("UV.CREATE k RETENTION 1h BUCKET 1h");
  run("UV.ADD k now" + numbered_ids(0, 2000));
  server.clock.advance(2 * kHour - 1);
  EXPECT_FALSE(client.housekeeper.retention.step());
  server.clock.advance(1000);
  server.instance.is_replica = true;
  EXPECT_FALSE(client.housekeeper.retention.step());
  server.instance.is_replica = false;
  EXPECT_TRUE(client.housekeeper.retention.step());
  EXPECT_FALSE(client.housekeeper.retention.step());
  EXPECT_LT(memory("k"), 1000);
  expect_replay_to_match();
}

TEST_F(CounterRetention, RetentionInDaysCoversThoseDatesWhenTheClockIsPutBack) {
  server.clock.set(types::uv::parse_time("2026-10-26T22:30Z", {}, 0).start);
  run("UV.CREATE k TZ Europe/Berlin RETENTION 7d");
  EXPECT_EQ(run("UV.ADD k -7d a"), "1");
  EXPECT_EQ(run("UV.COUNT k -7d now"), "1");
  EXPECT_THAT(run("UV.COUNT k -8d now"), HasSubstr("before retention"));
}

TEST_F(CounterRetention, ANewBucketFreesThoseThatHaveExpired) {
  fill();
  server.clock.advance(7 * kDay);
  run("UV.ADD k now b");
  EXPECT_LT(memory("k"), 1000);
  EXPECT_EQ(run("UV.COUNT k - +"), "2");
  expect_replay_to_match();
}

TEST_F(CounterRetention, AClockThatIsBrieflyAheadErasesNothing) {
  server.clock.advance(30 * kDay);
  fill();
  const std::string today = std::to_string(server.clock.now());
  jump(kYear);
  EXPECT_EQ(run("UV.COUNT k - +"), "0");
  provoke_trim(1000);
  EXPECT_EQ(run("UV.ADD k now misdated"), "1");
  EXPECT_EQ(run("UV.ADD k " + today + " b"), "1");
  EXPECT_THAT(run("UV.ADD k 2026-01-01 c"), HasSubstr("older than retention"));

  jump(-kYear);
  EXPECT_EQ(run("UV.ADD k now c"), "1");
  EXPECT_EQ(run("UV.COUNT k -7d now"), "1003");
  EXPECT_EQ(run("UV.COUNT k - +"), "1004");
  EXPECT_EQ(run("UV.DEL k +1d +"), "1");
  expect_replay_to_match();
}

TEST_F(CounterRetention, AClockThatStartsAheadErasesNothing) {
  run("UV.APPLY k CREATE 86400000 UTC 604800000 14");
  run("UV.APPLY k ADD 1735689600000 1735776000000 a b");  // a year before the clock's start
  provoke_trim(kDay - 1);
  jump(-kYear);
  EXPECT_EQ(run("UV.COUNT k -7d now"), "2");
}

TEST_F(CounterRetention, AClockThatStaysAheadIsBelievedAfterADay) {
  fill();
  jump(kYear);
  provoke_trim(kDay - 1);
  EXPECT_GT(memory("k"), 8000);
  provoke_trim(1);
  EXPECT_LT(memory("k"), 1000);
}

TEST_F(CounterRetention, AClockThatIsBrieflyBehindDoesNoHarm) {
  fill();
  provoke_trim(6 * kDay);
  jump(-kYear);
  EXPECT_EQ(run("UV.ADD k now misdated"), "1");
  jump(kYear);
  provoke_trim(1000);
  EXPECT_EQ(run("UV.COUNT k - +"), "1");
  EXPECT_THAT(run("UV.COUNT k -8d now"), HasSubstr("before retention"));
  expect_replay_to_match();
}

TEST_F(CounterRetention, WhatIsClearedWhileHiddenStaysCleared) {
  fill();
  jump(kYear);
  EXPECT_EQ(run("UV.DEL k 2025-12-31 2025-12-31"), "0");
  jump(-kYear);
  EXPECT_EQ(run("UV.COUNT k - +"), "1");
}

TEST_F(CounterRetention, ACounterThatWasCutOffInTheFutureStartsAgain) {
  fill();
  run("UV.APPLY k TRIM 1798761600000");
  EXPECT_EQ(run("UV.COUNT k now now"), "0");
  EXPECT_EQ(run("UV.ADD k now b"), "1");
  server.clock.advance(kDay);
  EXPECT_EQ(run("UV.ADD k now c"), "1");
  EXPECT_EQ(run("UV.SERIES k - +"), "[[1767225600000, 1], [1767312000000, 1]]");
  EXPECT_THAT(run("UV.COUNT k -2d now"), HasSubstr("keeps data from 2026-01-01"));
  expect_replay_to_match();
}

}  // namespace
}  // namespace cardis::testing
