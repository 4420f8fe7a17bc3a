#include <gmock/gmock.h>

#include <format>
#include <string>

#include "commands/counter_test.h"

namespace cardis::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

using Counters = CounterTest;

TEST_F(Counters, CountsWholeBucketsInAnyOrderOfArrival) {
  EXPECT_EQ(run("UV.ADD home now ann bob"), "1");
  EXPECT_EQ(run("UV.ADD home 2025-12-25T10:00 cy"), "1");
  EXPECT_EQ(run("UV.ADD home -1d bob dee"), "1");
  EXPECT_EQ(run("UV.ADD home * bob"), "0");
  EXPECT_EQ(run("UV.COUNT home -6d now"), "3");
  EXPECT_EQ(run("UV.COUNT home 2025-12-25T00:00 2025-12-31"), "3");
  EXPECT_EQ(run("UV.COUNT home - + WITHINFO"),
            R"(["count", 4, "low", 4, "high", 4, "exact", 1, "buckets", 8, )"
            R"("buckets_with_data", 3, "from", 1766620800000, "to", 1767311999999, "keys", 1])");
  EXPECT_EQ(run("TYPE home"), "uv");
}

TEST_F(Counters, MissingKeysAreEmptyAndStayMissing) {
  run("UV.CREATE exact EXACT");
  run("UV.ADD exact now 1");
  EXPECT_EQ(run("UV.COUNT none - +"), "0");
  EXPECT_EQ(run("UV.UNION 2 none other -1d now"), "0");
  EXPECT_EQ(run("UV.UNION 2 none exact -1d now"), "1");
  EXPECT_EQ(run("UV.SERIES none now now"), "[[1767225600000, 0]]");
  EXPECT_EQ(run("UV.SERIES none now +1h BY hour"), "[[1767225600000, 0], [1767229200000, 0]]");
  EXPECT_EQ(run("UV.SERIES none - +"), "[]");
  EXPECT_THAT(run("UV.OVERLAP exact - + none - +"), StartsWith(R"(["a", 1, "b", 0, "union", 1)"));
  EXPECT_EQ(run("UV.DEL none - +"), "0");
  EXPECT_EQ(run("UV.INFO none"), "-ERR no such key");
  EXPECT_EQ(run("UV.ALTER none RETENTION 1d"), "-ERR no such key");
  EXPECT_EQ(run("DBSIZE"), "1");
}

TEST_F(Counters, RefusalsNameTheirCauseAndChangeNothing) {
  run("UV.CREATE utc RETENTION 7d");
  run("UV.CREATE berlin TZ Europe/Berlin");
  run("UV.CREATE odd BUCKET 45m PRECISION 12");
  run("UV.CREATE fine PRECISION 16");
  run("UV.CREATE exact EXACT");
  run("PFADD sketch a");
  run("SET text hello");
  logged();
  const std::vector<std::pair<const char*, const char*>> cases = {
      {"UV.CREATE utc", "already exists"},
      {"UV.CREATE new BUCKET 7h", "divide a day"},
      {"UV.CREATE new BUCKET 30s", "whole minutes"},
      {"UV.CREATE new BUCKET 0d", "whole minutes"},
      {"UV.CREATE new TZ Mars/Olympus", "unknown time zone"},
      {"UV.CREATE new PRECISION 0", "from 10 to 18"},
      {"UV.CREATE new PRECISION 14 EXACT", "no PRECISION"},
      {"UV.CREATE new RETENTION 30", "invalid duration"},
      {"UV.CREATE new RETENTION 90m", "shorter than a bucket"},
      {"UV.ALTER utc RETENTION 90m", "m means minutes"},
      {"UV.ADD odd 2026-01-01 a", "add a time of day"},
      {"UV.ADD berlin 2026-01-01Z a", "add a time of day"},
      {"UV.IMPORT odd 2026-01-01 sketch", "add a time of day"},
      {"UV.EXPORT utc - + utc", "WRONGTYPE"},
      {"UV.EXPORT utc - + berlin", "WRONGTYPE"},
      {"UV.EXPORT utc - + text", "WRONGTYPE"},
      {"UV.APPLY utc REOPEN 5", "out of range"},
      {"UV.ADD new 1767225600 a", "looks like seconds"},
      {"UV.ADD new 1767225600000000 a", "looks like microseconds"},
      {"UV.ADD new 20260101093000 a", "looks like a date"},
      {"UV.ADD new 2026-01 a", "a month does not fit"},
      {"UV.IMPORT new 2026-02 sketch", "a month does not fit"},
      {"UV.COUNT utc - -8d", "ends before retention"},
      {"UV.SERIES utc - -8d", "ends before retention"},
      {"UV.EXPORT utc - -8d out", "ends before retention"},
      {"UV.ADD utc -8d a", "older than retention"},
      {"UV.ADD exact now 1 two", "unsigned 64-bit"},
      {"UV.ADD text now a", "WRONGTYPE"},
      {"UV.COUNT utc -8d now", "keeps data from 2025-12-25T00:00:00+00:00"},
      {"UV.COUNT utc now -1d", "ends before it starts"},
      {"UV.COUNT utc - + WITH", "syntax error"},
      {"UV.UNION 2 utc berlin -1d now", "do not line up"},
      {"UV.UNION 2 utc exact - +", "EXACT and approximate"},
      {"UV.UNION 0 utc - +", "numkeys"},
      {"UV.UNION 3 utc - +", "syntax error"},
      {"UV.OVERLAP utc - + exact - +", "EXACT and approximate"},
      {"UV.SERIES utc -1d now BY hour", "finer than"},
      {"UV.SERIES odd -1d now BY hour", "not a multiple"},
      {"UV.SERIES utc -6d now WINDOW 3", "WINDOW starts before retention"},
      {"UV.SERIES utc -6d now BY month", "starts before retention"},
      {"UV.SERIES utc now now WINDOW 0", "WINDOW must be"},
      {"UV.SERIES odd 2000-01-01 now", "more than 100000 points"},
      {"UV.EXPORT odd - + out", "precision 14"},
      {"UV.IMPORT fine now sketch", "precision 14"},
      {"UV.IMPORT exact now sketch", "EXACT"},
      {"UV.IMPORT new now missing", "no such key"},
      {"UV.IMPORT new now text", "WRONGTYPE"},
      {"UV.APPLY utc ADD 5 5 a", "do not fit"},
      {"UV.APPLY utc MERGE 0 5 junk", "INVALIDOBJ"},
      {"PFOVERLAP sketch utc", "WRONGTYPE"},
      {"PFBOUNDS sketch text", "WRONGTYPE"}};
  for (const auto& [command, cause] : cases) EXPECT_THAT(run(command), HasSubstr(cause)) << command;
  EXPECT_EQ(logged(), "");
  EXPECT_EQ(run("DBSIZE"), "7");
}

TEST_F(Counters, AreExactUntilTheHashesWouldOutgrowTheSketch) {
  for (const auto& [precision, limit] : {std::pair(10, 96), {13, 768}, {14, 1024}, {18, 1024}}) {
    run("DEL k");
    run("UV.CREATE k PRECISION " + std::to_string(precision));
    run("UV.ADD k now" + numbered_ids(0, limit));
    EXPECT_EQ(run("UV.COUNT k - +"), std::to_string(limit));
    EXPECT_THAT(run("UV.COUNT k - + WITHINFO"), HasSubstr(R"("exact", 1)"));
    const std::int64_t as_hashes = memory("k");
    run("UV.ADD k now one-more");
    EXPECT_THAT(run("UV.COUNT k - + WITHINFO"), HasSubstr(R"("exact", 0)"));
    EXPECT_LE(as_hashes, memory("k"));
  }
}

TEST_F(Counters, ExportTheRegistersOfPfadd) {
  const std::string ids = numbered_ids(0, 30'000);
  run("PFADD plain" + ids);
  for (const std::string options : {"PRECISION 14", "PRECISION 18", "EXACT"}) {
    run("DEL k");
    run("UV.CREATE k " + options);
    run("UV.ADD k now" + ids);
    run("PFADD out old");
    run("EXPIRE out 100");
    EXPECT_EQ(run("UV.EXPORT k - + out"), "OK");
    EXPECT_EQ(bulk("GET out").substr(16), bulk("GET plain").substr(16)) << options;
    EXPECT_EQ(run("TTL out"), "-1");
  }
}

TEST_F(Counters, MixedPrecisionsFoldToWhatTheLowestWouldHaveSeen) {
  run("UV.CREATE all PRECISION 11");
  run("UV.CREATE low PRECISION 11");
  run("UV.CREATE imported PRECISION 11");
  run("UV.CREATE high PRECISION 17");
  run("UV.ADD all now" + numbered_ids(0, 9000));
  run("UV.ADD low now" + numbered_ids(0, 2000));
  run("UV.ADD high now" + numbered_ids(1000, 8000));
  EXPECT_EQ(run("UV.UNION 2 high low - +"), run("UV.COUNT all - +"));

  run("PFADD plain" + numbered_ids(0, 9000));
  EXPECT_EQ(run("UV.IMPORT imported now plain"), "OK");
  EXPECT_EQ(bulk("DUMP imported"), bulk("DUMP all"));
}

TEST_F(Counters, SmallSketchesStaySmallAndCountAsPfcountDoes) {
  for (const int size : {1, 40, 1500, 2500}) {
    run("FLUSHALL");
    run("PFADD plain" + numbered_ids(0, size));
    run("UV.ADD k now first");
    run("UV.IMPORT k now plain");
    run("PFADD plain first");
    EXPECT_LT(memory("k"), size < 2000 ? 400 + 4 * size : 13'000);
    EXPECT_THAT(run("UV.INFO k"), HasSubstr(R"("sketch_buckets", 1)"));
    for (int added = 0; added < 3000; added += 500) {
      ASSERT_EQ(run("UV.COUNT k now now"), run("PFCOUNT plain"));
      ASSERT_EQ(run("UV.ADD k now 0"), "0");
      run("UV.ADD k now" + numbered_ids(added, 500));
      run("PFADD plain" + numbered_ids(added, 500));
    }
    run("UV.EXPORT k now now out");
    EXPECT_EQ(run("PFDEBUG GETREG out"), run("PFDEBUG GETREG plain"));
    expect_replay_to_match();
  }
}

TEST_F(Counters, SmallSketchesFoldToALowerPrecision) {
  run("PFADD plain" + numbered_ids(0, 1500));
  run("UV.IMPORT sparse now plain");
  run("UV.CREATE empty PRECISION 10");
  run("UV.CREATE low PRECISION 10");
  run("UV.ADD low now" + numbered_ids(0, 1500));
  EXPECT_EQ(run("UV.UNION 2 sparse empty - +"), run("UV.COUNT low - +"));
  EXPECT_EQ(run("UV.UNION 2 sparse low - +"), run("UV.COUNT low - +"));
}

TEST_F(Counters, AnOverlapsIntervalEndsAtTheSmallerSide) {
  run("UV.ADD k -1d" + numbered_ids(0, 50'000));
  run("UV.ADD k now" + numbered_ids(0, 100));
  EXPECT_THAT(run("UV.OVERLAP k -1d -1d k now now"), HasSubstr(R"("both_high", 100,)"));
}

TEST_F(Counters, UniteAcrossBucketSizesWhereTheRangeLinesUp) {
  run("UV.CREATE hourly BUCKET 1h");
  run("UV.ADD hourly -5h a b");
  run("UV.ADD daily -5h b c");
  EXPECT_EQ(run("UV.UNION 2 hourly daily 2025-12-31 2025-12-31"), "3");
  EXPECT_THAT(run("UV.UNION 2 hourly daily -1d now"), HasSubstr("do not line up"));
  run("COPY hourly twin");
  EXPECT_THAT(run("UV.UNION 3 hourly daily twin 2025-12-31 2025-12-31 WITHINFO"),
              HasSubstr(R"("buckets", 49,)"));
}

TEST_F(Counters, SeriesTakeWholePeriodsAndWindowsReachBack) {
  run("UV.ADD k 2025-12-01 a b");
  run("UV.ADD k 2025-12-30 a c");
  run("UV.ADD k now d");
  EXPECT_EQ(run("UV.SERIES k -1d now BY month"), "[[1764547200000, 3], [1767225600000, 1]]");
  EXPECT_EQ(run("UV.SERIES k now now BY week WITHINFO"), "[[1766966400000, 3, 3, 3]]");
  EXPECT_EQ(run("UV.SERIES k -1d +1d WINDOW 2"),
            "[[1767139200000, 2], [1767225600000, 1], [1767312000000, 1]]");
}

TEST_F(Counters, WritesThatChangeNothingDisturbNobody) {
  run("PFADD plain a");
  run("UV.ADD k now a");
  run("UV.IMPORT k -1d plain");
  TestClient watcher(server.instance);
  watcher.run("WATCH k plain");
  logged();
  for (const char* command : {"UV.ADD k now a", "UV.ADD k -1d a", "UV.IMPORT k -1d plain",
                              "UV.ALTER k RETENTION none", "UV.DEL k -9d -8d", "PFBOUNDS plain"}) {
    EXPECT_NE(run(command)[0], '-') << command;
  }
  EXPECT_EQ(logged(), "");
  watcher.run("MULTI");
  EXPECT_EQ(watcher.run("EXEC"), "[]");
}

TEST_F(Counters, LogTheirOutcomeAndNotTheirDefaults) {
  run("CONFIG SET uv-default-bucket 1h uv-default-tz +05:30 uv-default-retention 1d");
  run("UV.ADD k now a");
  run("UV.ADD k now a b");
  EXPECT_EQ(logged(),
            "MULTI\nUV.APPLY k CREATE 3600000 +05:30 86400000 14\n"
            "UV.APPLY k ADD 1767223800000 1767227400000 a\nEXEC\n"
            "UV.APPLY k ADD 1767223800000 1767227400000 b");
}

TEST_F(Counters, WorkWithoutTheirZoneWhereNoCalendarIsNeeded) {
  run("UV.APPLY k CREATE 86400000 Mars/Olympus 864000000 14");
  run("UV.APPLY k ADD 1767225000000 1767311400000 a");
  EXPECT_EQ(call({"RESTORE", "copy", "0", bulk("DUMP k")}), "OK");
  EXPECT_EQ(run("UV.ADD copy now b"), "1");
  EXPECT_EQ(run("UV.COUNT copy - +"), "2");
  EXPECT_THAT(run("UV.INFO copy"), HasSubstr("Mars/Olympus"));
  EXPECT_THAT(run("UV.ADD copy +48h c"), HasSubstr("time-zone database"));
}

TEST_F(Counters, NewBucketsFitBetweenThoseOfOtherZoneRules) {
  run("UV.CREATE k");
  run("UV.APPLY k ADD 1767222000000 1767308400000 a");  // 1 January, an hour early
  EXPECT_EQ(run("UV.ADD k -2h b c"), "1");
  EXPECT_EQ(run("UV.SERIES k -1d now"), "[[1767139200000, 2], [1767225600000, 1]]");
}

TEST_F(Counters, ClearManyBucketsAtOnceAndLeaveACopyWhole) {
  run("UV.CREATE k BUCKET 1m");
  for (int minute = 0; minute < 4000; ++minute) run(std::format("UV.ADD k -{0}m {0}", minute));
  run("COPY k copy");
  EXPECT_EQ(run("UV.DEL k -3990m -10m"), "3981");
  EXPECT_EQ(run("UV.COUNT k - +"), "19");
  EXPECT_LT(memory("k"), 4000);
  EXPECT_EQ(run("UV.COUNT copy - +"), "4000");
  expect_replay_to_match();
}

TEST_F(Counters, KeepTheirDeadlineAndCopyDeeply) {
  run("UV.ADD k now a");
  run("EXPIRE k 100");
  run("COPY k copy");
  run("UV.ADD k now b");
  EXPECT_EQ(run("UV.DEL copy now now"), "1");
  EXPECT_EQ(run("TTL k"), "100");
  EXPECT_EQ(run("UV.COUNT k - +"), "2");
  EXPECT_EQ(run("UV.COUNT copy - +"), "0");
}

TEST_F(Counters, OverlapIsAMapInResp3) {
  run("UV.ADD k -1d a b c");
  run("UV.ADD k now c d");
  run("HELLO 3");
  EXPECT_EQ(run("UV.OVERLAP k -1d -1d k now now"),
            R"({"a": 3, "b": 2, "union": 4, "both": 1, "both_low": 1, "both_high": 1, )"
            R"("only_a": 2, "only_b": 1, "jaccard": 0.25, "exact": true})");
  EXPECT_EQ(run("PFBOUNDS none"), R"({"count": 0, "low": 0, "high": 0})");
}

TEST_F(Counters, AnswerAsThePlainSketchCommandsDo) {
  for (const std::string command : {"PFADD a", "UV.ADD k -1d"})
    run(command + numbered_ids(0, 5000));
  for (const std::string command : {"PFADD b", "UV.ADD k *"})
    run(command + numbered_ids(4000, 3000));
  EXPECT_EQ(run("UV.OVERLAP k -1d -1d k now now"), run("PFOVERLAP a b"));
  const std::string bounds = run("PFBOUNDS a b");
  EXPECT_THAT(bounds, StartsWith(R"(["count", )" + run("PFCOUNT a b") + ","));
  EXPECT_THAT(run("UV.COUNT k - + WITHINFO"), StartsWith(bounds.substr(0, bounds.size() - 1)));
}

}  // namespace
}  // namespace cardis::testing
