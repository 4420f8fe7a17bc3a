#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cardis/types/uv/zone.h"

namespace cardis::types::uv {

/// The instants that counters accept: from 1900 until Unix milliseconds reach 15 digits, in 5138.
inline constexpr Interval kAllTime{-2'208'988'800'000, 100'000'000'000'000};

/// A month, a date or a date-time as it was written.
struct WrittenTime {
  Interval local;  ///< one millisecond long for a date-time
  std::optional<Millis> offset;
  bool has_seconds = false;

  /// The instants it covers; a written offset overrides `zone`. A time that the clock shows twice
  /// runs from its first occurrence through its second.
  Interval in(const Zone& zone) const;
};

/// Reads an ISO 8601 month ("2026-03"), date or date-time. A space may stand for the "T"; seconds,
/// their fraction and the offset are optional. Returns nothing for other text.
std::optional<WrittenTime> parse_iso8601(std::string_view text);

/// A duration as it was written: "48h" and "2d" differ in their unit.
struct WrittenDuration {
  Millis length;
  Millis unit;
};

/// Reads a signed duration such as "-6d", or "now" or "*" as zero days. Returns nothing for other
/// text.
std::optional<WrittenDuration> parse_distance_from_now(std::string_view text);

/// Reads a time as commands take it: Unix milliseconds, "now" or "*", a signed duration from now
/// (days and weeks keep the time of day), or ISO 8601. Throws InvalidInput, also for a number that
/// looks like seconds or microseconds.
Interval parse_time(std::string_view text, const Zone& zone, Millis now);

/// The instants from `from` through `to`, where "-" and "+" stand for the ends of kAllTime.
/// Throws InvalidInput, also if `to` comes before `from`.
Interval parse_range(std::string_view from, std::string_view to, const Zone& zone, Millis now);

/// Reads a whole number and a unit: ms, s, m, h, d or w. Throws InvalidInput.
Millis parse_duration(std::string_view text);

/// The largest unit, up to days, of which `duration` is a whole number.
Millis natural_unit(Millis duration);

/// The inverse of parse_duration, in the natural unit.
std::string format_duration(Millis duration);

/// ISO 8601 to the second, with the zone's offset.
std::string format_time(Millis instant, const Zone& zone);

}  // namespace cardis::types::uv
