#include "cardis/types/uv/calendar.h"

#include <algorithm>

#include "types/uv/civil.h"

namespace cardis::types::uv {
namespace {

constexpr Millis kFirstMonday = 4 * kDay;

}  // namespace

Interval Calendar::period_at(Millis instant) const {
  if (length_ <= kHour) return short_period_at(instant);
  Interval local = local_period_at(zone_.local_time(instant));
  // A clock that was put back can show a period that has already ended.
  while (zone_.first_instant(local.end) <= instant) local = local_period_at(local.end);
  return {zone_.first_instant(local.start), zone_.first_instant(local.end)};
}

Interval Calendar::local_period_at(Millis local) const {
  if (length_ == kMonth) return month_of(date_at(local));
  const Millis start = round_down(local - kFirstMonday, length_) + kFirstMonday;
  return {start, start + length_};
}

Interval Calendar::short_period_at(Millis instant) const {
  const auto steady_period = [&](Millis time, Millis offset) {
    const Millis start = round_down(time + offset, length_) - offset;
    return Interval{start, start + length_};
  };
  const Interval period = steady_period(instant, zone_.offset_at(instant));
  const Millis old_offset = zone_.offset_at(period.start);
  const Millis new_offset = zone_.offset_at(period.end);
  if (old_offset == new_offset) return period;

  const Millis change = zone_.next_change(period.start);
  const Interval before = steady_period(change - 1, old_offset);
  const Interval after = steady_period(change, new_offset);
  const bool starts_period =
      after.start == change || after.start + new_offset > before.start + old_offset;
  if (!starts_period) return {before.start, after.end};
  return instant < change ? Interval{before.start, change} : Interval{change, after.end};
}

std::int64_t Calendar::count_periods(Interval range) const {
  std::int64_t count = 0;
  for (Millis time = range.start; time < range.end;) {
    time = period_at(time).end;
    ++count;
    // Leap over periods of the regular length, which last as long as the offset does.
    const Millis offset = zone_.offset_at(time);
    if (local_period_at(time + offset).start != time + offset) continue;
    const Millis steady_until = std::min(range.end, zone_.next_change(time) - 1);
    const Millis leap = std::max<Millis>(steady_until - time, 0) / length_;
    time += leap * length_;
    count += leap;
  }
  return count;
}

}  // namespace cardis::types::uv
