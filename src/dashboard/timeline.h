#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cardis/resp/reply.h"
#include "cardis/types/uv/zone.h"
#include "dashboard/observer.h"
#include "dashboard/query.h"

namespace cardis::dashboard {

/// A day of a counter's own calendar, counted from 1970-01-01.
using Date = std::int64_t;

/// As in "2026-03-14".
std::string spell_date(Date date);

/// Both ends belong to it.
struct DateRange {
  Date first;
  Date last;

  std::int64_t size() const { return last - first + 1; }
};

/// A count and its 95% interval.
struct Estimate {
  std::int64_t count;
  std::int64_t low;
  std::int64_t high;
};

/// Reads the map that UV.COUNT WITHINFO and PFBOUNDS give.
Estimate read_estimate(const resp::Reply& reply);

struct Overlap {
  Estimate both;
  std::int64_t only_a;
  std::int64_t only_b;
};

/// Reads the map that UV.OVERLAP and PFOVERLAP give.
Overlap read_overlap(const resp::Reply& reply);

struct Window {
  std::string_view name;
  int days;
};
inline constexpr std::array<Window, 3> kWindows = {{{"day", 1}, {"week", 7}, {"month", 30}}};

/// The visitors in each of kWindows up to one date. A window that reaches back further than
/// retention keeps has no value.
using DayFigures = std::array<std::optional<Estimate>, kWindows.size()>;

/// The visitors of one period, and how many of them came in each later one.
struct Cohort {
  Date first_day;
  std::int64_t size;
  std::vector<Estimate> returned;
};

struct CohortGrid {
  int period_days;
  std::vector<Cohort> cohorts;
};

/// One UV counter, seen by the day. The key and the observer must outlive it.
class Timeline {
 public:
  using Settings = std::vector<std::pair<std::string_view, std::string>>;

  Timeline(Observer& observer, std::string_view key);

  const Settings& settings() const { return settings_; }
  Date today() const { return date_of(observer_.now()); }

  /// The dates `from` and `to`, or else up to `days` that end with the latest data. Throws
  /// InvalidInput for a range that is reversed or too long.
  DateRange choose_range(const Query& query) const;

  /// Nothing if retention has dropped a part of the range.
  std::optional<Estimate> count(DateRange range) const;
  /// One element for each date.
  std::vector<DayFigures> days(DateRange range) const;
  /// The last few weeks of the range, or its last few days if it is short.
  CohortGrid cohorts(DateRange range) const;
  Overlap overlap(DateRange range, std::string_view other_key, DateRange other_range) const;

 private:
  Date date_of(Millis instant) const;

  Observer& observer_;
  std::string_view key_;
  Settings settings_;
  types::uv::Zone zone_;
  std::optional<DateRange> data_;
  std::optional<Date> first_whole_day_;  // the first that retention has not cut into
};

}  // namespace cardis::dashboard
