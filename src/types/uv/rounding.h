#pragma once

#include <cmath>
#include <cstdint>

namespace cardis::types::uv {

/// The most that a reply can hold. Only edited registers claim more.
inline constexpr std::uint64_t kLargestCount = INT64_MAX;

inline std::uint64_t round_to_count(double value) {
  if (value >= 0x1p63) return kLargestCount;
  return value > 0 ? static_cast<std::uint64_t>(std::llround(value)) : 0;
}

}  // namespace cardis::types::uv
