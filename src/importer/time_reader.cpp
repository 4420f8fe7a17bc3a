#include "importer/time_reader.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "importer/ambiguous_row.h"
#include "importer/text.h"

namespace cardis::importer {
namespace {

using types::uv::kDay;
using types::uv::kHour;
using types::uv::kMinute;
using types::uv::kSecond;
using Number = TimeCursor::Number;

constexpr std::array<std::string_view, 12> kMonthNames = {
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdayNames = {
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};

/// The place, from 1, of the name that `word` spells or shortens; 0 if there is none.
int find_name(std::span<const std::string_view> names, std::string_view word) {
  if (word.size() < 3) return 0;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (equals_ignoring_case(names[i].substr(0, word.size()), word)) return static_cast<int>(i + 1);
  }
  return 0;
}

/// Years such as 0001 and 9999 are placeholders for "unknown", not visits.
std::optional<Millis> start_of_date(std::int64_t year, std::int64_t month, std::int64_t day) {
  if (year < 1973 || year > 2286 || month > 12 || day > 31) return std::nullopt;
  const auto date =
      std::chrono::year(static_cast<int>(year)) / static_cast<int>(month) / static_cast<int>(day);
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count() * kDay;
}

std::int64_t full_year(Number year) { return year.digits == 2 ? 2000 + year.value : year.value; }

Millis take_fraction(TimeCursor& cursor) {
  if (!cursor.eat('.') && !cursor.eat(',')) return 0;
  Number fraction = cursor.number(3);
  cursor.skip_digits();
  for (; fraction.digits < 3; ++fraction.digits) fraction.value *= 10;
  return fraction.value;
}

/// The length of a Unix time tells its unit, from 1973 to 2286. Compact dates are left alone: as
/// Unix times, 202603140915 would be in 1976 and 2026031409 in 2034.
std::optional<Moment> read_unix_time(std::string_view text) {
  TimeCursor cursor(text);
  cursor.skip_digits();
  const std::size_t digits = text.size() - cursor.rest().size();
  if (digits < 9 || digits > 19 || digits % 3 == 2) return std::nullopt;
  const Millis fraction = take_fraction(cursor);
  if (!cursor.rest().empty()) return std::nullopt;
  const Millis leading = TimeCursor(text).number(12 + static_cast<int>(digits % 3)).value;
  const Millis instant = digits <= 10 ? leading * kSecond + fraction : leading;
  if (text.starts_with("20") && (digits == 12 || instant > system_clock().now() + 365 * kDay)) {
    return std::nullopt;
  }
  return Moment{instant};
}

/// Reads "9:15", "9.15", "09:15:00.250", "09-15-00", "091500" or "9 PM".
std::optional<Millis> take_time_of_day(TimeCursor& cursor) {
  Number hour = cursor.number(2);
  const char separator = cursor.peek() == '.' || cursor.peek() == '-' ? cursor.peek() : ':';
  int parts = 1;
  const auto take_part = [&] {
    if (!cursor.eat(separator) && !is_digit(cursor.peek())) return Number{0, 2};
    ++parts;
    return cursor.number(2);
  };
  const Number minute = take_part();
  const Number second = take_part();
  if (hour.digits == 0 || minute.digits != 2 || second.digits != 2) return std::nullopt;
  if (separator == '-' && parts < 3) return std::nullopt;  // "09-05" may be 09:05, or 9 at UTC-5
  const Millis fraction = parts == 3 ? take_fraction(cursor) : 0;
  cursor.skip_spaces();
  if (const bool afternoon = cursor.eat("pm"); afternoon || cursor.eat("am")) {
    if (hour.value > 12) return std::nullopt;
    hour.value = hour.value % 12 + (afternoon ? 12 : 0);
  }
  if (hour.value > 23 || minute.value > 59 || second.value > 60) return std::nullopt;
  const Millis seconds = std::min<Millis>(second.value, 59);  // 60 is a leap second
  return hour.value * kHour + minute.value * kMinute + seconds * kSecond + fraction;
}

/// Names such as CST and IST stand for several zones, so only offsets are understood. A name may
/// follow one, as in "+0100 CET" and "GMT+0100 (Central European Standard Time)".
std::optional<Millis> read_zone_offset(TimeCursor cursor) {
  if ((cursor.eat("gmt") || cursor.eat("utc")) && cursor.rest().empty()) return 0;
  return types::uv::parse_utc_offset(cursor.rest().substr(0, cursor.rest().find(' ')));
}

/// Reads "Mar 14, 2026" from the cursor's place after the month's name.
std::optional<Millis> take_day_and_year(TimeCursor& cursor, int month) {
  cursor.separator();
  const Number day = cursor.number(2);
  cursor.word();  // as in "14th"
  cursor.separator();
  return start_of_date(cursor.number(4).value, month, day.value);
}

}  // namespace

std::optional<Moment> TimeReader::read(std::string_view text) {
  if (const std::optional<Moment> unix_time = read_unix_time(text)) return unix_time;
  TimeCursor cursor(text);
  const std::optional<Millis> date = take_date(cursor);
  if (!date) return std::nullopt;
  if (cursor.rest().empty()) return Moment{*date, true};

  if (!cursor.eat('t') && !cursor.eat(':')) cursor.eat(',');
  cursor.skip_spaces();
  const std::optional<Millis> time = take_time_of_day(cursor);
  if (!time) return std::nullopt;
  cursor.skip_spaces();
  if (cursor.rest().empty()) return Moment{*date + *time, true};

  const std::optional<Millis> offset = read_zone_offset(cursor);
  if (!offset) return std::nullopt;
  return Moment{*date + *time - *offset};
}

std::optional<Millis> TimeReader::take_date(TimeCursor& cursor) {
  std::string_view word = cursor.word();
  if (find_name(kWeekdayNames, word) != 0) {
    cursor.separator();
    word = cursor.word();
  }
  if (!word.empty()) return take_day_and_year(cursor, find_name(kMonthNames, word));

  const Number first = cursor.number(8);
  if (first.digits == 8) {
    return start_of_date(first.value / 10000, first.value / 100 % 100, first.value % 100);
  }
  const char separator = cursor.separator();
  const int named_month = find_name(kMonthNames, cursor.word());
  const std::int64_t second = named_month != 0 ? named_month : cursor.number(2).value;
  cursor.separator();
  const Number third = cursor.number(first.digits == 4 ? 2 : 4);
  if (first.digits == 4) return start_of_date(first.value, second, third.value);
  if (third.digits < 4 && cursor.peek() == ':') return std::nullopt;  // "14 Mar 09:15" has no year
  if (named_month != 0) return start_of_date(full_year(third), second, first.value);
  return resolve_order(first.value, second, third, separator, cursor.text());
}

std::optional<Millis> TimeReader::resolve_order(std::int64_t first, std::int64_t second,
                                                Number year, char separator,
                                                std::string_view text) {
  const std::optional<Millis> day_first = start_of_date(full_year(year), second, first);
  const std::optional<Millis> month_first = start_of_date(full_year(year), first, second);
  if (!day_first && !month_first) return std::nullopt;
  if (year.digits == 2 && !order_given_) {
    throw AmbiguousRow("the year in " + excerpt(text) +
                       " could be first or last; if last, pass --date-order dmy or mdy");
  }
  if (order_ == DateOrder::kUnknown) {
    if (day_first == month_first) return day_first;
    if (day_first && month_first && separator != '.') {  // those who write dots put the day first
      throw AmbiguousRow("the day in " + excerpt(text) +
                         " could be first or second; pass --date-order dmy or mdy");
    }
    order_ = day_first ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
  }
  return order_ == DateOrder::kDayFirst ? day_first : month_first;
}

std::string TimeReader::describe_failure(std::string_view text) const {
  if (text.empty()) return "the time is empty";
  std::string message = "cannot read the time " + excerpt(text);
  TimeCursor cursor(text);
  const int digits = cursor.number().digits;
  if (digits == 5 || (digits == 1 && text.contains("E+"))) {
    return message + "; if it is from a spreadsheet, format the column as dates and save again";
  }
  if (digits > 0 && digits <= 2 && order_ != DateOrder::kUnknown) {
    message += order_ == DateOrder::kDayFirst ? " with the day first" : " with the month first";
    return message + (order_given_ ? " (--date-order)" : ", as in earlier rows (--date-order)");
  }
  return message + "; expected a Unix time, or one such as 2026-03-14 09:15:00 +01:00";
}

}  // namespace cardis::importer
