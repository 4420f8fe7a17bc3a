#include "cardis/types/uv/estimate.h"

#include <algorithm>
#include <cmath>

#include "cardis/types/hll/hash.h"
#include "types/uv/rounding.h"

namespace cardis::types::uv {
namespace {

/// The variance of an efficient estimate of `count` ids. It tends to (1.037 count)^2 / registers,
/// and is smaller while many registers are empty.
///
/// If the number of ids were Poisson, registers would be independent and the variance would be the
/// inverse of their Fisher information. That number is fixed, so its own variance is taken off.
double sketch_variance(double count, int precision) {
  const double registers = std::ldexp(1, precision);
  // A register is at most k with probability exp(-count * rate), where the rate halves with each k.
  double rate = 1 / registers;
  double information = rate * rate * std::exp(-count * rate);
  for (int rank = 1; rank < hll::max_rank(precision) && count * rate > 1e-4; ++rank) {
    rate /= 2;
    const double hit = -std::expm1(-count * rate);
    information += rate * rate * (1 - hit) * (1 - 2 * hit) * (1 - 2 * hit) / hit;
  }
  information += rate / count;  // all the higher ranks, where hit is count * rate
  return std::max(0.0, 1 / (registers * information) - count);
}

}  // namespace

Estimate Estimate::of_sketch(std::uint64_t count, int precision) {
  if (count == 0) return {};
  count = std::min(count, kLargestCount);
  const auto size = static_cast<double>(count);
  const std::uint64_t margin = round_to_count(kZ95 * std::sqrt(sketch_variance(size, precision)));
  return {count, count - std::min(margin, count), std::min(count + margin, kLargestCount), false};
}

std::uint64_t Overlap::either() const { return std::min(a + only_b(), kLargestCount); }

double Overlap::jaccard() const {
  return both.count == 0 ? 0 : static_cast<double>(both.count) / static_cast<double>(either());
}

}  // namespace cardis::types::uv
