#include "cardis/types/uv/time_text.h"

#include <algorithm>
#include <array>
#include <format>

#include "cardis/base/error.h"
#include "cardis/base/text.h"
#include "types/uv/civil.h"
#include "types/uv/scanner.h"

namespace cardis::types::uv {
namespace {

/// As milliseconds this is in 1973; as seconds, in 5138.
constexpr Millis kLeastUnixMillis = kAllTime.end / 1000;

struct DurationUnit {
  std::string_view suffix;
  Millis length;
};
constexpr std::array<DurationUnit, 6> kDurationUnits{
    {{"d", kDay}, {"h", kHour}, {"m", kMinute}, {"s", kSecond}, {"ms", 1}, {"w", kWeek}}};

const DurationUnit& largest_unit_of(Millis duration) {
  return *std::ranges::find_if(
      kDurationUnits, [&](const DurationUnit& unit) { return duration % unit.length == 0; });
}

std::optional<WrittenDuration> scan_duration(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::optional<Millis> count = parse_integer(text.substr(0, digits));
  const std::string_view suffix = text.substr(digits);
  if (!count || suffix == "M") return std::nullopt;  // many tools read "M" as months
  for (const DurationUnit& unit : kDurationUnits) {
    if (equals_ignoring_case(suffix, unit.suffix) && *count <= kAllTime.end / unit.length) {
      return WrittenDuration{*count * unit.length, unit.length};
    }
  }
  return std::nullopt;
}

Millis scan_hours_and_minutes(Scanner& scanner) {
  const Millis hours = scanner.number(2, 0, 23);
  scanner.expect(":");
  return hours * kHour + scanner.number(2, 0, 59) * kMinute;
}

Millis scan_seconds(Scanner& scanner) {
  Millis time = std::min<Millis>(scanner.number(2, 0, 60), 59) * kSecond;  // 60 is a leap second
  if (!scanner.eat(".,")) return time;
  time += scanner.number(1, 0, 9) * 100;
  for (Millis weight = 10; scanner.at_digit(); weight /= 10) {
    time += scanner.number(1, 0, 9) * weight;
  }
  return time;
}

Interval at_instant(Millis instant) { return {instant, instant + 1}; }

std::optional<Interval> parse_relative_time(std::string_view text, const Zone& zone, Millis now) {
  return parse_distance_from_now(text).transform([&](WrittenDuration distance) {
    const bool in_days = distance.unit >= kDay;
    return at_instant(in_days ? zone.add_days(now, distance.length / kDay) : now + distance.length);
  });
}

/// Whether digits spell a date and time such as 202603310930 or 20260331093000. As Unix
/// milliseconds those would be in 1976 and 2612.
bool is_compact_date_time(std::string_view digits) {
  if (digits.size() != 12 && digits.size() != 14) return false;
  Scanner scanner(digits);
  scanner.number(4, 2000, 2099);
  scanner.number(2, 1, 12);
  scanner.number(2, 1, 31);
  scanner.number(2, 0, 23);
  while (scanner.at_digit()) scanner.number(2, 0, 59);
  return scanner.ok();
}

std::optional<Interval> parse_unix_millis(std::string_view text) {
  const std::optional<Millis> number = parse_integer(text);
  if (!number || *number < 0) return std::nullopt;
  if (*number != 0 && *number < kLeastUnixMillis) {
    throw InvalidInput("time " + std::string(text) +
                       " looks like seconds: use Unix milliseconds, or a date such as 2026-03-31");
  }
  if (*number >= kAllTime.end) {
    throw InvalidInput("time " + std::string(text) +
                       " looks like microseconds or nanoseconds: use Unix milliseconds");
  }
  if (is_compact_date_time(text)) {
    throw InvalidInput("time " + std::string(text) +
                       " looks like a date and time: write it as 2026-03-31T09:30");
  }
  return at_instant(*number);
}

}  // namespace

Interval WrittenTime::in(const Zone& zone) const {
  if (offset) return {local.start - *offset, local.end - *offset};
  const bool is_instant = local.end - local.start == 1;
  return {zone.first_instant(local.start),
          is_instant ? zone.last_instant(local.start) + 1 : zone.first_instant(local.end)};
}

std::optional<WrittenTime> parse_iso8601(std::string_view text) {
  Scanner scanner(text);
  const std::chrono::year year(static_cast<int>(scanner.number(4, 0, 9999)));
  scanner.expect("-");
  const auto month = static_cast<int>(scanner.number(2, 1, 12));
  const bool has_day = scanner.eat("-");
  const auto date = year / month / (has_day ? static_cast<int>(scanner.number(2, 1, 31)) : 1);
  const bool has_time = has_day && scanner.eat("Tt ");
  Millis time_of_day = has_time ? scan_hours_and_minutes(scanner) : 0;
  const bool has_seconds = has_time && scanner.eat(":");
  if (has_seconds) time_of_day += scan_seconds(scanner);
  if (!scanner.ok() || !date.ok()) return std::nullopt;

  const Millis start = midnight_of(date) + time_of_day;
  const Millis end = has_day ? start + (has_time ? 1 : kDay) : month_of(date).end;
  if (scanner.rest().empty()) return WrittenTime{{start, end}, std::nullopt, has_seconds};
  scanner.eat(" ");
  const std::optional<Millis> offset = parse_utc_offset(scanner.rest());
  if (!offset) return std::nullopt;
  return WrittenTime{{start, end}, offset, has_seconds};
}

std::optional<WrittenDuration> parse_distance_from_now(std::string_view text) {
  if (text == "*" || equals_ignoring_case(text, "now")) return WrittenDuration{0, kDay};
  if (!text.starts_with('-') && !text.starts_with('+')) return std::nullopt;
  std::optional<WrittenDuration> distance = scan_duration(text.substr(1));
  if (distance && text.starts_with('-')) distance->length = -distance->length;
  return distance;
}

Interval parse_time(std::string_view text, const Zone& zone, Millis now) {
  std::optional<Interval> time = parse_unix_millis(text);
  if (!time) time = parse_relative_time(text, zone, now);
  if (const auto written = time ? std::nullopt : parse_iso8601(text)) time = written->in(zone);
  if (!time) {
    throw InvalidInput("invalid time " + excerpt(text) +
                       ": use Unix milliseconds, now, an offset such as -6d, or ISO 8601 such as "
                       "2026-03-31 or 2026-03-31T09:30:00Z");
  }
  if (time->start < kAllTime.start || time->end > kAllTime.end) {
    throw InvalidInput("time " + excerpt(text) + " is outside the years 1900 to 5138");
  }
  return *time;
}

Interval parse_range(std::string_view from, std::string_view to, const Zone& zone, Millis now) {
  const Interval range{from == "-" ? kAllTime.start : parse_time(from, zone, now).start,
                       to == "+" ? kAllTime.end : parse_time(to, zone, now).end};
  if (range.end <= range.start) throw InvalidInput("the range ends before it starts");
  return range;
}

Millis parse_duration(std::string_view text) {
  const std::optional<WrittenDuration> duration = scan_duration(text);
  if (!duration) {
    throw InvalidInput("invalid duration " + excerpt(text) +
                       ": use a whole number and one of ms, s, m, h, d or w, such as 90d");
  }
  return duration->length;
}

Millis natural_unit(Millis duration) { return largest_unit_of(duration).length; }

std::string format_duration(Millis duration) {
  const DurationUnit& unit = largest_unit_of(duration);
  return std::format("{}{}", duration / unit.length, unit.suffix);
}

std::string format_time(Millis instant, const Zone& zone) {
  const Millis offset = zone.is_known() ? zone.offset_at(instant) : 0;
  const std::chrono::local_seconds local(
      std::chrono::seconds(round_down(instant + offset, kSecond) / kSecond));
  const Millis minutes = std::abs(offset) / kMinute;
  return std::format("{:%FT%T}{}{:02}:{:02}", local, offset < 0 ? '-' : '+', minutes / 60,
                     minutes % 60);
}

}  // namespace cardis::types::uv
