#pragma once

#include <cctz/civil_time.h>

#include <chrono>

#include "cardis/types/uv/zone.h"

// Conversions between local times, as Zone defines them, and cctz's calendar fields.
namespace cardis::types::uv {

inline cctz::civil_second to_civil(Millis local) {
  // Left to cctz, adding seconds to 1970 would step through the years one by one.
  const Millis midnight = round_down(local, kDay);
  const std::chrono::year_month_day date(std::chrono::sys_days(std::chrono::days(midnight / kDay)));
  const Millis second = (local - midnight) / kSecond;
  return cctz::civil_second(int{date.year()}, unsigned{date.month()}, unsigned{date.day()},
                            second / 3600, second / 60 % 60, second % 60);
}

inline Millis from_civil(cctz::civil_second civil) {
  return (civil - cctz::civil_second(1970)) * kSecond;
}

}  // namespace cardis::types::uv
