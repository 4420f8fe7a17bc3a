#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cardis/base/clock.h"

namespace cardis::types::uv {

inline constexpr Millis kSecond = 1000;
inline constexpr Millis kMinute = 60 * kSecond;
inline constexpr Millis kHour = 60 * kMinute;
inline constexpr Millis kDay = 24 * kHour;
inline constexpr Millis kWeek = 7 * kDay;

/// The instants from `start` up to, but not including, `end`.
struct Interval {
  Millis start = 0;
  Millis end = 0;

  bool contains(Millis instant) const { return start <= instant && instant < end; }
  bool operator==(const Interval&) const = default;
};

/// Rounds towards the past, before 1970 too.
constexpr Millis round_down(Millis time, Millis unit) {
  const Millis rest = time % unit;
  return time - (rest < 0 ? rest + unit : rest);
}

/// Reads "Z", "UTC", "+08", "-0330" or "+05:45" as milliseconds east of Greenwich.
std::optional<Millis> parse_utc_offset(std::string_view text);

/// A time zone. A "local time" is a reading of its wall clock, in milliseconds from the reading
/// 1970-01-01 00:00. Thread-safe.
class Zone {
 public:
  /// UTC.
  Zone();

  /// Takes an IANA name in any letter case, or an offset. Throws InvalidInput for anything else.
  /// The first name makes the process read the system's time-zone database.
  static Zone named(std::string_view name);

  /// For a name that another machine accepted. If the database here lacks it, the zone keeps the
  /// name and its conversions throw InvalidInput.
  static Zone stored(std::string_view name);

  const std::string& name() const { return name_; }
  bool is_known() const { return rules_ != nullptr; }

  Millis offset_at(Millis instant) const;
  Millis local_time(Millis instant) const { return instant + offset_at(instant); }

  /// The first instant after `instant` at which the offset may change.
  Millis next_change(Millis instant) const;

  /// The first and the last instant at which the clock shows `local`. They differ when it is put
  /// back. For a time that it skips, both are the instant of the jump.
  Millis first_instant(Millis local) const;
  Millis last_instant(Millis local) const;

  /// The same time of day, `days` dates later (or earlier, if negative).
  Millis add_days(Millis instant, Millis days) const;

  class Rules;

 private:
  Zone(std::string_view name, const Rules* rules) : rules_(rules), name_(name) {}
  const Rules& rules() const;

  const Rules* rules_;
  std::string name_;
};

}  // namespace cardis::types::uv
