#pragma once

#include <cctz/civil_time.h>

#include "cardis/types/uv/zone.h"

// Conversions between local times, as Zone defines them, and cctz's calendar fields.
namespace cardis::types::uv {

inline cctz::civil_second to_civil(Millis local) {
  return cctz::civil_second(1970) + round_down(local, kSecond) / kSecond;
}

inline Millis from_civil(cctz::civil_second civil) {
  return (civil - cctz::civil_second(1970)) * kSecond;
}

}  // namespace cardis::types::uv
