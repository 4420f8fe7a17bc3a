#include "cardis/types/uv/time_text.h"

#include <gmock/gmock.h>

#include <string>

#include "cardis/base/error.h"

namespace cardis::types::uv {
namespace {

using ::testing::HasSubstr;

constexpr Millis kAprilFirst = 1'711'929'600'000;  // 2024-04-01T00:00Z

/// The first instant of `text` in Berlin, or the error.
std::string read_in_berlin(std::string_view text, Millis now = kAprilFirst) {
  const Zone zone = Zone::named("Europe/Berlin");
  try {
    return format_time(parse_time(text, zone, now).start, zone);
  } catch (const InvalidInput& error) {
    return error.what();
  }
}

TEST(TimeText, ReadsEverySpellingOfAnInstant) {
  for (const char* text :
       {"1711929600000", "now", "NOW", "*", "-0d", "2024-04-01T02:00", "2024-04-01 02:00:00",
        "2024-04-01t00:00:00z", "2024-04-01T00:00:00.000123456Z", "2024-04-01 08:00:00 +0800",
        "2024-03-31T20:30-03:30", "2024-04-01 00:00:00 UTC", "2024-04-01Z"}) {
    EXPECT_EQ(read_in_berlin(text), "2024-04-01T02:00:00+02:00") << text;
  }
  EXPECT_EQ(parse_time("2024-04-01T00:00:00,25Z", Zone(), 0).start, kAprilFirst + 250);
}

TEST(TimeText, RelativeDaysKeepTheTimeOfDay) {
  EXPECT_EQ(read_in_berlin("-2d"), "2024-03-30T02:00:00+01:00");
  EXPECT_EQ(read_in_berlin("-48h"), "2024-03-30T01:00:00+01:00");
  EXPECT_EQ(read_in_berlin("+1w"), "2024-04-08T02:00:00+02:00");

  const Zone nuuk = Zone::named("America/Nuuk");  // skips 23:00 to 24:00 on 30 March
  const Millis now = parse_time("2024-03-31T23:30", nuuk, 0).start;
  EXPECT_THAT(format_time(parse_time("-1d", nuuk, now).start, nuuk), HasSubstr("2024-03-30"));
}

TEST(TimeText, ARangeRunsThroughTheEndOfItsLastDate) {
  const Zone utc;
  EXPECT_EQ(parse_range("2024-04-01", "2024-04-02", utc, 0),
            (Interval{kAprilFirst, kAprilFirst + 2 * kDay}));
  EXPECT_EQ(parse_range("0", "2024-03", utc, 0), (Interval{0, kAprilFirst}));
  EXPECT_EQ(parse_range("-", "+", utc, 0), kAllTime);
  EXPECT_THROW(parse_range("2024-04-02", "2024-04-01", utc, 0), InvalidInput);
}

TEST(TimeText, ARepeatedTimeCoversBothOccurrences) {
  const Interval time = parse_time("2024-10-27T02:30", Zone::named("Europe/Berlin"), 0);
  EXPECT_EQ(time.end - time.start, kHour + 1);
}

TEST(TimeText, NamesTheCauseOfARefusal) {
  EXPECT_THAT(read_in_berlin("1711929600"), HasSubstr("looks like seconds"));
  EXPECT_THAT(read_in_berlin("1711929600000000"), HasSubstr("looks like microseconds"));
  EXPECT_THAT(read_in_berlin("202404010930"), HasSubstr("looks like a date"));
  EXPECT_THAT(read_in_berlin("20240401093059"), HasSubstr("looks like a date"));
  EXPECT_EQ(read_in_berlin("202435200000"), "1976-06-01T01:00:00+01:00");
  EXPECT_THAT(read_in_berlin("0001-01-01"), HasSubstr("outside the years"));
  EXPECT_THAT(read_in_berlin("-900000d"), HasSubstr("outside the years"));
  for (const char* text : {"", "-", "+", "-6", "6d", "-1M", "-99999999999999999d", "2023-02-29",
                           "2024-13-01", "2024-4-1", "2024-04-01T", "2024-04-01T25:00",
                           "2024-04-01T10:00:00.", "2024-04-01x", "01/04/2024"}) {
    EXPECT_THAT(read_in_berlin(text), HasSubstr("invalid time")) << text;
  }
}

TEST(TimeText, DurationsRoundTrip) {
  for (const char* text : {"1500ms", "90s", "5m", "36h", "14d"}) {
    EXPECT_EQ(format_duration(parse_duration(text)), text);
  }
  EXPECT_EQ(parse_duration("2W"), 14 * kDay);
  EXPECT_THROW(parse_duration("30"), InvalidInput);
}

}  // namespace
}  // namespace cardis::types::uv
