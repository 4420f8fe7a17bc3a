#include "cardis/types/uv/zone.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>

#include "cardis/base/error.h"
#include "cardis/types/uv/time_text.h"
#include "support/temp_directory.h"

namespace cardis::types::uv {
namespace {

Millis utc(std::string_view text) { return parse_time(text, Zone(), 0).start; }

TEST(Zone, TakesNamesInAnyCaseAndOffsets) {
  EXPECT_EQ(Zone::named("asia/SHANGHAI").name(), "Asia/Shanghai");
  EXPECT_EQ(Zone::named("-0330").name(), "-03:30");
  EXPECT_EQ(Zone::named("+08").offset_at(0), 8 * kHour);
  EXPECT_EQ(Zone::named("+00:00").name(), "UTC");
}

TEST(Zone, RefusesPathsAndOtherFiles) {
  for (const char* name : {"", "/usr/share/zoneinfo/UTC", "Europe/../UTC", "Europe//Berlin",
                           "Europe", "localtime", "right/UTC", "zone.tab", "file:UTC",
                           "libc:localtime", "Fixed/UTC+01:00:00", "+19:00", "+08:", "+08:60"}) {
    EXPECT_THROW(Zone::named(name), InvalidInput) << name;
  }
}

TEST(Zone, AStoredNameSurvivesWithoutItsRules) {
  const Zone zone = Zone::stored("Mars/Olympus");
  EXPECT_EQ(zone.name(), "Mars/Olympus");
  EXPECT_FALSE(zone.is_known());
  EXPECT_THROW(zone.offset_at(0), InvalidInput);
}

TEST(Zone, AnAliasKeepsItsOwnName) {
  EXPECT_EQ(Zone::named("us/eastern").name(), "US/Eastern");
  EXPECT_EQ(Zone::stored("Asia/Calcutta").offset_at(utc("2026-01-01")), 330 * kMinute);
}

TEST(Zone, FollowsSummerTimeInEveryCentury) {
  const Zone lisbon = Zone::named("Europe/Lisbon");
  for (const std::string year : {"1960", "2026", "2099", "2100", "5000"}) {
    EXPECT_EQ(lisbon.offset_at(utc(year + "-01-15")), 0) << year;
    EXPECT_EQ(lisbon.offset_at(utc(year + "-07-15")), kHour) << year;
  }
}

TEST(Zone, FindsTimesThatAreSkippedOrRepeated) {
  const Zone berlin = Zone::named("Europe/Berlin");
  EXPECT_EQ(berlin.first_instant(utc("2026-03-29T02:30")), utc("2026-03-29T01:00"));
  EXPECT_EQ(berlin.last_instant(utc("2026-03-29T02:30")), utc("2026-03-29T01:00"));
  EXPECT_EQ(berlin.first_instant(utc("2026-10-25T02:30")), utc("2026-10-25T00:30"));
  EXPECT_EQ(berlin.last_instant(utc("2026-10-25T02:30")), utc("2026-10-25T01:30"));
}

/// The offset of a zone that is in no database but the one written here, with no compiled files.
Millis offset_in_own_database() {
  const testing::TempDirectory directory;
  std::ofstream(directory.path() + "/tzdata.zi") << "# version 2999a\nZ Mars/Olympus 3 - MMT\n";
  setenv("TZDIR", directory.path().c_str(), 1);
  return Zone::named("Mars/Olympus").offset_at(0);
}

TEST(ZoneDeathTest, ReadsTheSystemsDatabaseAndOnlyForANamedZone) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // a new process, which has read no database
  const auto hours = [] {
    const Millis fixed = Zone().offset_at(0) + Zone::named("+01:00").offset_at(0);
    return static_cast<int>((fixed + offset_in_own_database()) / kHour);
  };
  EXPECT_EXIT(std::_Exit(hours()), ::testing::ExitedWithCode(4), "");
}

}  // namespace
}  // namespace cardis::types::uv
