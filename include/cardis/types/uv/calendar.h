#pragma once

#include <cstdint>

#include "cardis/types/uv/zone.h"

namespace cardis::types::uv {

/// Stands for a calendar month wherever a period's length is asked for.
inline constexpr Millis kMonth = 31 * kDay;

/// Cuts time into consecutive periods by a zone's wall clock.
///
/// A period of up to an hour starts whenever the clock shows, or jumps over, a multiple of its
/// length, so a day on which the clock is put back has 25 hours. A longer one starts only the first
/// time, so each date is one day, however long. Weeks start on Monday.
class Calendar {
 public:
  /// `length` divides a day, or is kWeek or kMonth. `zone` must outlive the calendar.
  Calendar(const Zone& zone, Millis length) : zone_(zone), length_(length) {}

  Interval period_at(Millis instant) const;

  /// How many periods touch `range`, without visiting each. Not for months.
  std::int64_t count_periods(Interval range) const;

 private:
  Interval short_period_at(Millis instant) const;
  Interval local_period_at(Millis local) const;

  const Zone& zone_;
  Millis length_;
};

}  // namespace cardis::types::uv
