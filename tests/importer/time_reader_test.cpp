#include "importer/time_reader.h"

#include <gmock/gmock.h>

#include "cardis/base/error.h"

namespace cardis::importer {
namespace {

using ::testing::HasSubstr;
using types::uv::kDay;
using types::uv::kHour;
using types::uv::kMinute;

constexpr Millis kMarch14 = 1'773'446'400'000;  // 2026-03-14 00:00 UTC
constexpr Millis kEvening = kMarch14 + 21 * kHour + 15 * kMinute;

std::optional<Moment> read_time(std::string_view text, DateOrder order = DateOrder::kUnknown) {
  return TimeReader(order).read(text);
}

TEST(TimeReader, ReadsInstants) {
  for (const char* text :
       {"1773522900", "1773522900.0", "1773522900000", "1773522900000999", "1773522900000999999",
        "2026-03-14T21:15:00Z", "2026-03-14t21:15z", "2026-03-14 21:15:00 UTC",
        "2026-03-15T02:45:00+05:30", "2026-03-14 22:15:00+01", "2026-03-14 16:15:00.000400-0500",
        "20260314T211500Z", "14/Mar/2026:22:15:00 +0100", "Sat, 14 Mar 2026 21:15:00 GMT",
        "2026-03-14 22:15:00 +0100 CET", "Sat Mar 14 2026 22:15:00 GMT+0100 (Central European)"}) {
    EXPECT_EQ(read_time(text), Moment{kEvening}) << text;
  }
  EXPECT_EQ(read_time("1773522900.25"), Moment{kEvening + 250});
  EXPECT_EQ(read_time("2026-03-14T21:15:00,5Z"), Moment{kEvening + 500});
  EXPECT_EQ(read_time("2026-03-14T23:59:60Z"), Moment{kMarch14 + kDay - 1000});
}

TEST(TimeReader, ReadsWallClockTimes) {
  for (const char* text :
       {"2026-03-14 21:15", "2026/3/14 21:15:00", "14.03.2026 21:15", "14/03/2026, 21:15:00",
        "3/14/2026 9:15 PM", "3/14/2026, 9:15:00\xE2\x80\xAFPM", "March 14th, 2026 9:15pm",
        "14-MAR-26 21:15", "14.3.2026 21.15", "14.3.2026 21.15.00", "2026-03-14 21-15-00",
        "20260314211500", "202603142115"}) {
    EXPECT_EQ(read_time(text), (Moment{kEvening, true})) << text;
  }
  for (const char* text : {"2026-03-14", "20260314", "14 Mar 2026", "Mar. 14, 2026", "2026031400",
                           "3/14/2026 12:00 AM"}) {
    EXPECT_EQ(read_time(text), (Moment{kMarch14, true})) << text;
  }
}

TEST(TimeReader, RefusesWhatIsNoTime) {
  for (const char* text : {"",
                           "0",
                           "Total",
                           "46095",
                           "46095.88",
                           "1.77352E+12",
                           "17735229000",
                           "-1773522900",
                           "2026-02-30",
                           "2026-13-01",
                           "2026-03",
                           "2026-03-14 24:00",
                           "2026-03-14 21:5",
                           "2026-03-14 21:15 CST",
                           "2026-03-14 13:00 PM",
                           "0001-01-01T00:00:00Z",
                           "1970-01-01",
                           "9999-12-31",
                           "31/31/2026",
                           "21:15:00",
                           "14 Mar",
                           "14 Mar 09:15",
                           "14 Mar 21:15:00",
                           "14/03 09:15",
                           "2026-03-14 09-05",
                           "2026-03-14 21,25",
                           "2026-03-14 21:15.5",
                           "99999999999999999999"}) {
    EXPECT_EQ(read_time(text), std::nullopt) << text;
  }
  EXPECT_THAT(TimeReader(DateOrder::kUnknown).describe_failure("46095"), HasSubstr("spreadsheet"));
}

TEST(TimeReader, NeverGuessesTheOrderOfDayAndMonth) {
  constexpr Moment kMarch4{kMarch14 - 10 * kDay, true};
  constexpr Moment kApril3{kMarch14 + 20 * kDay, true};
  EXPECT_THROW(read_time("03/04/2026"), InvalidInput);
  EXPECT_THROW(read_time("14/03/26"), InvalidInput);
  EXPECT_EQ(read_time("03/04/2026", DateOrder::kDayFirst), kApril3);
  EXPECT_EQ(read_time("3/4/26", DateOrder::kMonthFirst), kMarch4);
  EXPECT_EQ(read_time("03.04.2026"), kApril3);

  TimeReader reader(DateOrder::kUnknown);
  EXPECT_EQ(reader.read("03/03/2026"), (Moment{kMarch14 - 11 * kDay, true}));
  EXPECT_EQ(reader.read("03/14/2026"), (Moment{kMarch14, true}));
  EXPECT_EQ(reader.read("03/04/2026"), kMarch4);
  EXPECT_EQ(reader.read("14/03/2026"), std::nullopt);
  EXPECT_THAT(reader.describe_failure("14/03/2026"), HasSubstr("month first, as in earlier rows"));
}

}  // namespace
}  // namespace cardis::importer
