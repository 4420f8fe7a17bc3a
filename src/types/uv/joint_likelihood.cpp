#include "types/uv/joint_likelihood.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "cardis/types/hll/hash.h"

namespace cardis::types::uv {
namespace {

constexpr int kRegisterValues = 64;

/// weight * ln(hit), where hit = 1 - exp(-ids * rate), with two derivatives by the number of ids.
struct HitTerm {
  HitTerm(double weight, double hit, double rate) {
    if (weight == 0) return;
    const double scale = rate / hit;
    value = weight * std::log(hit);
    slope = weight * scale * (1 - hit);
    curvature = -slope * scale;
  }

  double value = 0, slope = 0, curvature = 0;
};

}  // namespace

JointLikelihood::JointLikelihood(std::span<const std::uint8_t> first,
                                 std::span<const std::uint8_t> second) {
  std::array<std::array<std::uint32_t, kRegisterValues>, kRegisterValues> pairs{};
  for (std::size_t i = 0; i < first.size(); ++i) ++pairs[first[i]][second[i]];

  const int precision = std::countr_zero(first.size());
  const int top = hll::max_rank(precision);
  std::array<Level, kRegisterValues> levels{};
  for (int i = 0; i < kRegisterValues; ++i) {
    for (int j = 0; j < kRegisterValues; ++j) {
      const std::uint32_t count = pairs[i][j];
      if (count == 0) continue;
      Level& left = levels[std::min(i, top)];
      Level& right = levels[std::min(j, top)];
      if (&left == &right) {
        left.equal += count;
      } else {
        (i > j ? left.first_higher : left.first_lower) += count;
        (i > j ? right.second_lower : right.second_higher) += count;
      }
    }
  }

  for (int rank = 0; rank <= top; ++rank) {
    Level& level = levels[rank];
    level.rate = std::ldexp(1, -precision - std::min(rank, top - 1));
    const double in_first = level.first_higher + level.first_lower + level.equal;
    const double in_second = level.second_higher + level.second_lower + level.equal;
    if (rank > 0 && in_first + in_second > 0) levels_.push_back(level);
    if (rank == top) break;
    risk_a_ += level.rate * in_first;
    risk_b_ += level.rate * in_second;
    risk_x_ += level.rate * (level.first_lower + level.second_lower + level.equal);
  }
}

JointLikelihood::Point JointLikelihood::at(double a, double b, double x) const {
  Point point{.value = -a * risk_a_ - b * risk_b_ - x * risk_x_,
              .da = -risk_a_,
              .db = -risk_b_,
              .dx = -risk_x_};
  for (const Level& level : levels_) {
    const double rate = level.rate;
    const double hit_a = -std::expm1(-a * rate);
    const double hit_b = -std::expm1(-b * rate);
    const double hit_x = -std::expm1(-x * rate);

    // The higher of two registers was set by an id of its own; the lower by that or a shared one.
    const HitTerm own_a(level.first_higher, hit_a, rate);
    const HitTerm own_b(level.second_higher, hit_b, rate);
    const HitTerm any_a(level.first_lower, hit_x + (1 - hit_x) * hit_a, rate);
    const HitTerm any_b(level.second_lower, hit_x + (1 - hit_x) * hit_b, rate);

    // Equal registers were set by a shared id, or by one of each side's own.
    const double tie = hit_x + (1 - hit_x) * hit_a * hit_b;
    const double scale = rate * (1 - hit_x) / tie;
    const double tie_a = scale * (1 - hit_a) * hit_b;
    const double tie_b = scale * (1 - hit_b) * hit_a;
    const double tie_x = scale * (1 - hit_a * hit_b);
    const double ties = level.equal;

    point.value += own_a.value + own_b.value + any_a.value + any_b.value + ties * std::log(tie);
    point.da += own_a.slope + any_a.slope + ties * tie_a;
    point.db += own_b.slope + any_b.slope + ties * tie_b;
    point.dx += any_a.slope + any_b.slope + ties * tie_x;
    point.daa += own_a.curvature + any_a.curvature - ties * tie_a * (rate + tie_a);
    point.dbb += own_b.curvature + any_b.curvature - ties * tie_b * (rate + tie_b);
    point.dxx += any_a.curvature + any_b.curvature - ties * tie_x * (rate + tie_x);
    point.dax += any_a.curvature - ties * tie_a * (rate + tie_x);
    point.dbx += any_b.curvature - ties * tie_b * (rate + tie_x);
  }
  return point;
}

}  // namespace cardis::types::uv
