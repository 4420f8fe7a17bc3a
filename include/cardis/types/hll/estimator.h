#pragma once

#include <array>
#include <cstdint>

#include "cardis/types/hll/hash.h"

namespace cardis::types::hll {

/// How many registers hold each value.
using Histogram = std::array<std::uint32_t, 64>;

/// What estimate() returns for 2^63 or more. Only edited registers get there.
inline constexpr std::uint64_t kOverflow = std::uint64_t{1} << 63;

/// The number of distinct ids behind 2^precision registers, by Otmar Ertl's improved raw estimator.
/// Values above max_rank(precision) are ignored. At precision 14 it is exactly Redis's count.
std::uint64_t estimate(const Histogram& histogram, int precision = kRedisPrecision);

}  // namespace cardis::types::hll
