#include "cardis/types/hll/estimator.h"

#include <cmath>

// The order of every floating-point operation here decides the last digit of some count. Keep it.

namespace cardis::types::hll {
namespace {

/// Corrects for the share `x` of registers that are still zero; x < 1.
double sigma(double x) {
  double sum = x;
  for (double weight = 1;; weight += weight) {
    x *= x;
    const double next = sum + x * weight;
    if (next == sum) return sum;
    sum = next;
  }
}

/// Corrects for saturated registers, given the share `x` of those that are not.
double tau(double x) {
  if (x == 0 || x == 1) return 0;
  double sum = 1 - x;
  for (double weight = 0.5;; weight *= 0.5) {
    x = std::sqrt(x);
    const double next = sum - (1 - x) * (1 - x) * weight;
    if (next == sum) return sum / 3;
    sum = next;
  }
}

}  // namespace

std::uint64_t estimate(const Histogram& histogram, int precision) {
  constexpr double kAlpha = 0.721347520444481703680;  // 1 / (2 ln 2)
  const double registers = 1U << precision;
  if (histogram[0] == registers) return 0;

  int rank = max_rank(precision);
  double sum = registers * tau((registers - histogram[rank--]) / registers);
  if (sum == 0) {
    while (rank > 0 && histogram[rank] == 0) --rank;
  }
  for (; rank > 0; --rank) sum = (sum + histogram[rank]) * 0.5;
  sum += registers * sigma(histogram[0] / registers);
  if (sum == 0) return kOverflow;

  const double count = kAlpha * registers * registers / sum;
  if (count >= static_cast<double>(kOverflow)) return kOverflow;
  return static_cast<std::uint64_t>(std::llround(count));
}

}  // namespace cardis::types::hll
