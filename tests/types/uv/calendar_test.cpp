#include "cardis/types/uv/calendar.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "cardis/types/uv/time_text.h"

namespace cardis::types::uv {
namespace {

/// The lengths, in minutes, of the periods that make up a local date or month.
std::vector<Millis> period_minutes(const char* zone_name, const char* date, Millis length) {
  const Zone zone = Zone::named(zone_name);
  const Interval range = parse_time(date, zone, 0);
  const Calendar calendar(zone, length);
  std::vector<Millis> minutes;
  for (Millis time = range.start; time < range.end; time = calendar.period_at(time).end) {
    minutes.push_back((calendar.period_at(time).end - calendar.period_at(time).start) / kMinute);
  }
  return minutes;
}

using Minutes = std::vector<Millis>;

TEST(Calendar, DaysStretchAndShrinkWithSummerTime) {
  EXPECT_EQ(period_minutes("Europe/Berlin", "2024-03-31", kDay), Minutes{23 * 60});
  EXPECT_EQ(period_minutes("Europe/Berlin", "2024-10-27", kDay), Minutes{25 * 60});
  EXPECT_EQ(period_minutes("Europe/Berlin", "2024-10-27", 6 * kHour),
            (Minutes{420, 360, 360, 360}));
}

TEST(Calendar, ARepeatedHourHasItsOwnPeriods) {
  EXPECT_EQ(period_minutes("America/New_York", "2024-11-03", kHour), Minutes(25, 60));
  EXPECT_EQ(period_minutes("America/New_York", "2024-03-10", kHour), Minutes(23, 60));
  EXPECT_EQ(period_minutes("America/New_York", "2024-11-03", kMinute), Minutes(1500, 1));
}

TEST(Calendar, FollowsAHalfHourChange) {
  EXPECT_EQ(period_minutes("Australia/Lord_Howe", "2024-04-07", kHour)[1], 90);
  EXPECT_EQ(period_minutes("Australia/Lord_Howe", "2024-10-06", kHour)[2], 30);
}

TEST(Calendar, HoursStartOnTheLocalHour) {
  const Zone zone = Zone::named("Asia/Kathmandu");
  const Millis time = parse_time("2024-05-01T10:00Z", zone, 0).start;
  EXPECT_EQ(format_time(Calendar(zone, kHour).period_at(time).start, zone),
            "2024-05-01T15:00:00+05:45");
}

TEST(Calendar, ADateIsOneDayWhenMidnightIsSkippedOrRepeated) {
  EXPECT_EQ(period_minutes("America/Havana", "2024-03-10", kDay), Minutes{23 * 60});
  EXPECT_EQ(period_minutes("America/Havana", "2024-11-03", kDay), Minutes{25 * 60});
  EXPECT_EQ(period_minutes("Pacific/Apia", "2011-12", kDay).size(), 30U);
}

TEST(Calendar, WeeksStartOnMondayAndMonthsOnTheFirst) {
  const Zone zone = Zone::named("Europe/Berlin");
  const Millis sunday = parse_time("2024-03-31T23:59", zone, 0).start;
  EXPECT_EQ(Calendar(zone, kWeek).period_at(sunday),
            parse_range("2024-03-25", "2024-03-31", zone, 0));
  EXPECT_EQ(Calendar(zone, kMonth).period_at(sunday), parse_time("2024-03", zone, 0));
}

TEST(Calendar, PeriodsTileTimeAndNestInDaysAroundEveryKindOfChange) {
  const std::vector<std::vector<const char*>> changes = {
      {"Europe/Berlin", "2024-10-27"},       {"Europe/Berlin", "2024-03-31"},
      {"America/Havana", "2024-11-03"},      {"America/Santiago", "2024-04-07"},
      {"America/Santiago", "2024-09-08"},    {"America/St_Johns", "2006-10-29"},
      {"America/St_Johns", "2006-04-02"},    {"Australia/Lord_Howe", "2024-04-07"},
      {"Australia/Lord_Howe", "2024-10-06"}, {"Pacific/Apia", "2011-12-29"},
      {"Pacific/Chatham", "2024-04-07"},     {"Pacific/Chatham", "2024-09-29"},
      {"Antarctica/Troll", "2024-10-27"},    {"Antarctica/Troll", "2024-03-31"},
      {"Africa/Monrovia", "1972-01-07"},     {"Pacific/Kwajalein", "1969-09-30"}};
  for (const auto& change : changes) {
    const Zone zone = Zone::named(change[0]);
    const Calendar days(zone, kDay);
    const Millis date = parse_time(change[1], zone, 0).start;
    const Interval range{days.period_at(date - kDay).start, days.period_at(date + kDay).end};
    for (const Millis minutes : {1, 15, 45, 60, 90, 120, 480, 1440}) {
      SCOPED_TRACE(std::string(change[0]) + " " + change[1] + " " + std::to_string(minutes));
      const Calendar calendar(zone, minutes * kMinute);
      std::int64_t count = 0;
      for (Millis time = range.start; time < range.end; ++count) {
        const Interval period = calendar.period_at(time);
        ASSERT_EQ(period.start, time);
        ASSERT_EQ(calendar.period_at((period.start + period.end) / 2), period);
        ASSERT_EQ(calendar.period_at(period.end - 1), period);
        ASSERT_LE(period.end, days.period_at(time).end);
        time = period.end;
      }
      EXPECT_EQ(calendar.count_periods(range), count);
    }
  }
}

TEST(Calendar, CountsTheMinutesOfACentury) {
  const Zone zone = Zone::named("Europe/Berlin");
  EXPECT_EQ(Calendar(zone, kMinute).count_periods(parse_range("2000-01", "2099-12", zone, 0)),
            36525 * 1440);
}

}  // namespace
}  // namespace cardis::types::uv
