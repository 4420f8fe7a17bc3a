// Which ranges whole buckets can answer.

#include <gmock/gmock.h>

#include <format>

#include "cardis/types/uv/zone.h"
#include "commands/counter_test.h"

namespace cardis::testing {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;

/// It is 14:30 on 2026-01-01. Each counter has an id now, an hour ago, and a day ago.
class CounterRanges : public CounterTest {
 protected:
  CounterRanges() {
    server.clock.advance(870 * types::uv::kMinute);
    for (const char* bucket : {"1d", "1h", "1m"}) {
      run(std::format("UV.CREATE {0} BUCKET {0}", bucket));
      for (const char* time : {"now", "-1h", "-1d"}) {
        run(std::format("UV.ADD {0} {1} {1}", bucket, time));
      }
    }
  }
};

TEST_F(CounterRanges, WholeBucketsAreCounted) {
  const std::pair<const char*, const char*> cases[] = {
      {"1d now now", "2"},
      {"1d -6d now", "3"},
      {"1d -1w *", "3"},
      {"1d -1d -1d", "1"},
      {"1d 0 now", "3"},
      {"1d 2026-01-01 now", "2"},
      {"1d 2026-01-01T00:00 2026-01-01T14:30", "2"},
      {"1d 2026-01-01T00:00 2026-01-02T00:00", "2"},  // tomorrow has yet to happen
      {"1d 1767225600000 1767277797000", "2"},        // to the present by a slow clock
      {"1d 2025-12-31T00:00 2025-12-31T23:59", "1"},
      {"1d 2025-12-31T00:00:00 2025-12-31T23:59:59", "1"},
      {"1d 1767139200000 1767225599999", "1"},
      {"1d 1767150000000 1767150000000", "1"},
      {"1h -1h now", "2"},
      {"1h -1d now", "3"},
      {"1h 2026-01-01T13:00 2026-01-01T13:00", "1"},
      {"1h 2026-01-01T09:00 2026-01-01T13:59", "1"},
      {"1m -59m now", "1"},
      {"1m 2026-01-01T13:25 2026-01-01T13:30", "1"},
      {"missing 2025-12-31T14:00 2025-12-31T14:05", "0"}};
  for (const auto& [range, count] : cases) {
    EXPECT_EQ(run(std::format("UV.COUNT {}", range)), count) << range;
  }
}

TEST_F(CounterRanges, PartOfABucketIsRefusedByEveryCommand) {
  logged();
  for (const char* range :
       {"1d 2025-12-31T14:00 2025-12-31T14:05", "1d 2025-12-31T14:00 2025-12-31T14:00",
        "1d 2025-12-31T14:00 +", "1d - 2025-12-31T14:00", "1d 2025-12-31T00:00 2026-01-01T00:00",
        "1d 2026-01-01T00:00 2026-01-01T14:00", "1d 2025-12-31+08:00 2025-12-31+08:00",
        "1d -5m now", "1d -24h now", "1d -1d -5m", "1d now +1h", "1h -90m now",
        "1h 2026-01-01T09:00 2026-01-01T13:00", "1m -30s now",
        "1m 2026-01-01T13:25:00 2026-01-01T13:30:00"}) {
    for (const char* command : {"UV.COUNT {}", "UV.UNION 1 {}", "UV.OVERLAP 1d - + {}",
                                "UV.EXPORT {} out", "UV.DEL {}"}) {
      const std::string line = std::vformat(command, std::make_format_args(range));
      EXPECT_THAT(run(line), HasSubstr("only part of a bucket")) << line;
    }
  }
  EXPECT_THAT(run("UV.DEL 1d 1767150000000 1767150000000"), HasSubstr("only part of a bucket"));
  EXPECT_EQ(logged(), "");
}

TEST_F(CounterRanges, TheRefusalNamesARangeThatWorks) {
  const std::string cure = "2025-12-31T00:00:00+00:00 2025-12-31T23:59:59+00:00";
  EXPECT_THAT(run("UV.COUNT 1d 2025-12-31T14:00 2025-12-31T14:05"), HasSubstr(cure));
  EXPECT_EQ(run("UV.COUNT 1d " + cure), "1");
}

TEST_F(CounterRanges, AFutureBucketWithDataIsNotCutThrough) {
  run("UV.ADD 1d 2026-01-05T18:00 early");
  EXPECT_THAT(run("UV.COUNT 1d 2026-01-05 2026-01-05T12:00"), HasSubstr("only part of a bucket"));
}

TEST_F(CounterRanges, ADateIsOneBucketAfterTheZonesRulesHaveChanged) {
  run("UV.CREATE k");
  run("UV.APPLY k ADD 1767056400000 1767142800000 a");  // 30 and 31 December, an hour late
  run("UV.APPLY k ADD 1767142800000 1767229200000 b c");
  EXPECT_EQ(run("UV.ADD k 2025-12-31 d"), "1");
  EXPECT_EQ(run("UV.COUNT k 2025-12-30 2025-12-30"), "1");
  EXPECT_EQ(run("UV.COUNT k 2025-12-31 2025-12-31"), "3");
  EXPECT_EQ(run("UV.DEL k 2025-12-31 2025-12-31"), "1");
}

TEST_F(CounterRanges, WithinfoSaysWhatWasCounted) {
  EXPECT_THAT(run("UV.COUNT 1d -1d now WITHINFO"),
              EndsWith(R"("from", 1767139200000, "to", 1767311999999, "keys", 1])"));
  EXPECT_THAT(run("UV.UNION 4 1h 1m 1m missing - + WITHINFO"),
              EndsWith(R"("from", 1767189600000, "to", 1767279599999, "keys", 2])"));
  run("HELLO 3");
  EXPECT_THAT(run("UV.COUNT missing - + WITHINFO"),
              EndsWith(R"("from": nil, "to": nil, "keys": 0})"));
}

TEST_F(CounterRanges, AStrayDateDoesNotBreakAnOpenSeries) {
  run("UV.ADD 1d 3027-01-01 stray");
  EXPECT_EQ(run("UV.SERIES 1d - +"),
            "[[1767139200000, 1], [1767225600000, 2], [33355670400000, 1]]");
  EXPECT_EQ(run("UV.SERIES 1d now + WINDOW 2"),
            "[[1767225600000, 3], [1767312000000, 2], [33355670400000, 1]]");
  EXPECT_THAT(run("UV.SERIES 1d now 3027-01-01"), HasSubstr("more than 100000 points"));

  run("UV.DEL 1h -1d -1d");
  run("UV.ADD 1h 0 stray");
  EXPECT_EQ(run("UV.SERIES 1h - +1h"),
            "[[0, 1], [1767272400000, 1], [1767276000000, 1], [1767279600000, 0]]");
}

}  // namespace
}  // namespace cardis::testing
