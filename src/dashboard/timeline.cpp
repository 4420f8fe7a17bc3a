#include "dashboard/timeline.h"

#include <algorithm>
#include <format>

#include "cardis/base/error.h"
#include "cardis/base/text.h"
#include "cardis/types/uv/time_text.h"

namespace cardis::dashboard {
namespace {

namespace uv = types::uv;

constexpr std::int64_t kMostDays = 1100;
constexpr std::int64_t kMostCohortPeriods = 8;
constexpr std::int64_t kFewestDaysForWeeks = 21;

Date date_of_local_time(Millis local) { return uv::round_down(local, uv::kDay) / uv::kDay; }

Date parse_date(std::string_view text) {
  const std::optional<uv::WrittenTime> time = uv::parse_iso8601(text);
  if (!time || time->offset || time->local.end - time->local.start != uv::kDay) {
    throw InvalidInput(quote(text) + " is not a date such as 2026-03-14");
  }
  return date_of_local_time(time->local.start);
}

}  // namespace

std::string spell_date(Date date) {
  const std::string time = uv::format_time(date * uv::kDay, uv::Zone());
  return time.substr(0, time.find('T'));
}

Estimate read_estimate(const resp::Reply& reply) {
  return {reply.field("count").integer, reply.field("low").integer, reply.field("high").integer};
}

Overlap read_overlap(const resp::Reply& reply) {
  const auto field = [&](std::string_view name) { return reply.field(name).integer; };
  return {{field("both"), field("both_low"), field("both_high")}, field("only_a"), field("only_b")};
}

Timeline::Timeline(Observer& observer, std::string_view key) : observer_(observer), key_(key) {
  const resp::Reply info = observer.call({"UV.INFO", key});
  for (const std::string_view name : {"bucket", "tz", "retention"}) {
    settings_.emplace_back(name, info.field(name).text);
  }
  settings_.emplace_back("exact", info.field("exact").text);
  zone_ = uv::Zone::stored(info.field("tz").text);
  if (info.field("first").type != resp::Reply::Type::kNull) {
    data_ = {date_of(info.field("first").integer), date_of(info.field("last").integer)};
  }
  if (const resp::Reply& kept = info.field("kept_from"); kept.type != resp::Reply::Type::kNull) {
    first_whole_day_ = date_of(kept.integer - 1) + 1;
  }
}

DateRange Timeline::choose_range(const Query& query) const {
  DateRange range{};
  if (query.find("from") || query.find("to")) {
    range = {parse_date(query.require("from")), parse_date(query.require("to"))};
  } else {
    const std::int64_t days = std::clamp<std::int64_t>(query.integer("days", 90), 1, kMostDays);
    const DateRange data = data_.value_or(DateRange{today(), today()});
    // One event from a device with a wrong clock must not move the range into the future.
    range.last = std::clamp(today(), data.first, data.last);
    const Date earliest = std::max(data.first, first_whole_day_.value_or(data.first));
    range.first = std::clamp(earliest, range.last - days + 1, range.last);
  }
  if (range.size() < 1) throw InvalidInput("the range ends before it starts");
  if (range.size() > kMostDays) {
    throw InvalidInput(std::format("a range may have up to {} days", kMostDays));
  }
  return range;
}

std::optional<Estimate> Timeline::count(DateRange range) const {
  if (first_whole_day_ && range.first < *first_whole_day_) return std::nullopt;
  return read_estimate(observer_.call(
      {"UV.COUNT", key_, spell_date(range.first), spell_date(range.last), "WITHINFO"}));
}

std::vector<DayFigures> Timeline::days(DateRange range) const {
  std::vector<DayFigures> figures(static_cast<std::size_t>(range.size()));
  for (std::size_t i = 0; i < kWindows.size(); ++i) {
    Date first = range.first;
    if (first_whole_day_) first = std::max(first, *first_whole_day_ + kWindows[i].days - 1);
    if (first > range.last) continue;
    const resp::Reply series =
        observer_.call({"UV.SERIES", key_, spell_date(first), spell_date(range.last), "BY", "day",
                        "WINDOW", std::to_string(kWindows[i].days), "WITHINFO"});
    for (const resp::Reply& point : series.elements) {
      const std::vector<resp::Reply>& values = point.elements;
      const auto day = static_cast<std::size_t>(date_of(values.at(0).integer) - range.first);
      figures.at(day)[i] = {values.at(1).integer, values.at(2).integer, values.at(3).integer};
    }
  }
  return figures;
}

CohortGrid Timeline::cohorts(DateRange range) const {
  if (first_whole_day_) range.first = std::max(range.first, *first_whole_day_);
  const int length = range.size() < kFewestDaysForWeeks ? 1 : 7;
  const std::int64_t periods = std::min(range.size() / length, kMostCohortPeriods);
  const auto period = [&](std::int64_t index) {
    const Date first = range.last + 1 - (periods - index) * length;
    return DateRange{first, first + length - 1};
  };
  CohortGrid grid{length};
  for (std::int64_t i = 0; i + 1 < periods; ++i) {
    Cohort cohort{period(i).first, count(period(i)).value().count};
    for (std::int64_t later = i + 1; later < periods; ++later) {
      cohort.returned.push_back(overlap(period(i), key_, period(later)).both);
    }
    grid.cohorts.push_back(std::move(cohort));
  }
  return grid;
}

Overlap Timeline::overlap(DateRange range, std::string_view other_key,
                          DateRange other_range) const {
  return read_overlap(
      observer_.call({"UV.OVERLAP", key_, spell_date(range.first), spell_date(range.last),
                      other_key, spell_date(other_range.first), spell_date(other_range.last)}));
}

Date Timeline::date_of(Millis instant) const {
  return date_of_local_time(zone_.local_time(instant));
}

}  // namespace cardis::dashboard
