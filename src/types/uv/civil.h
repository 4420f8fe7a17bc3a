#pragma once

#include <chrono>

#include "cardis/types/uv/zone.h"

// Conversions between local times, as Zone defines them, and calendar dates.
namespace cardis::types::uv {

inline std::chrono::year_month_day date_at(Millis local) {
  return std::chrono::sys_days(std::chrono::days(round_down(local, kDay) / kDay));
}

inline Millis midnight_of(std::chrono::year_month_day date) {
  return std::chrono::sys_days(date).time_since_epoch().count() * kDay;
}

/// The local times of the month that holds `date`.
inline Interval month_of(std::chrono::year_month_day date) {
  const std::chrono::year_month month = date.year() / date.month();
  return {midnight_of(month / 1), midnight_of(month / std::chrono::last) + kDay};
}

}  // namespace cardis::types::uv
