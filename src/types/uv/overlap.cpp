// The intersection of two sketches: the peak of its profile likelihood, and the interval within
// which a likelihood-ratio test accepts it. Unlike a standard error, that interval stays sound when
// the sets are disjoint or nested, or so unequal that a few registers hold all the evidence.

#include <algorithm>
#include <cmath>

#include "cardis/base/function_ref.h"
#include "cardis/types/uv/estimate.h"
#include "types/uv/joint_likelihood.h"
#include "types/uv/rounding.h"

namespace cardis::types::uv {
namespace {

constexpr int kMaxSearchSteps = 60;
/// Searches stop at this many ids, or at this gain in log-likelihood.
constexpr double kNegligibleIds = 0.05;
constexpr double kNegligibleGain = 1e-4;

/// A step towards the best size of one side's own ids, which must stay positive.
struct SizeStep {
  SizeStep(double size, double slope, double curvature) {
    const double newton = slope / std::max(-curvature, 1e-100);
    is_free = newton > -size;
    // Newton's step for 1 / size: exact for the dominant term, c ln(size), and never negative.
    change = std::max(size / std::max(1 - newton / size, 1.0 / 16), 1e-9) - size;
    gain = is_free ? slope * newton / 2 : -slope * size;
  }

  bool is_free;  ///< whether the best size is above zero
  double change;
  double gain;
};

/// The log-likelihood of an intersection, when the other two sizes fit it best.
class ProfileLikelihood {
 public:
  ProfileLikelihood(CountedRegisters a, CountedRegisters b)
      : joint_(a.registers, b.registers),
        a_(static_cast<double>(a.count)),
        b_(static_cast<double>(b.count)) {}

  struct Point {
    double value, slope, curvature;
  };

  Point at(double x) {
    // Start from the last fit, keeping each side's total.
    a_ = std::max(a_ + x_ - x, std::min(a_, 1.0));
    b_ = std::max(b_ + x_ - x, std::min(b_, 1.0));
    x_ = x;
    for (int step = 1;; ++step) {
      const JointLikelihood::Point joint = joint_.at(a_, b_, x);
      const SizeStep a(a_, joint.da, joint.daa);
      const SizeStep b(b_, joint.db, joint.dbb);
      a_ += a.change;
      b_ += b.change;
      if (a.gain + b.gain > kNegligibleGain && step < kMaxSearchSteps) continue;
      return {joint.value + a.gain + b.gain, joint.dx + joint.dax * a.change + joint.dbx * b.change,
              joint.dxx - (a.is_free ? joint.dax * joint.dax / joint.daa : 0) -
                  (b.is_free ? joint.dbx * joint.dbx / joint.dbb : 0)};
    }
  }

  /// The intersection's share of one side, in the last fit.
  double share_of_a() const { return x_ / (x_ + a_); }
  double share_of_b() const { return x_ / (x_ + b_); }

 private:
  JointLikelihood joint_;
  double a_, b_, x_ = 0;
};

/// Follows `step_at`, which points to the answer and returns 0 once there, without leaving
/// (low, high). A step that would leave closes in on the limit, or bisects if it was visited.
double search_between(double low, double high, double start, FunctionRef<double(double)> step_at) {
  const double lowest = low;
  const double highest = high;
  double x = std::clamp(start, low + (high - low) / 1024, high - (high - low) / 1e6);
  for (int i = 0; i < kMaxSearchSteps; ++i) {
    const double step = step_at(x);
    if (step == 0) break;
    (step > 0 ? low : high) = x;
    if (high - low < kNegligibleIds) break;
    const double limit = step > 0 ? high : low;
    const double kept = limit == lowest || limit == highest ? 1.0 / 32 : 0.5;
    x = x + step > low && x + step < high ? x + step : limit + (x - limit) * kept;
  }
  return x;
}

struct Peak {
  double x = 0;
  ProfileLikelihood::Point point{};
};

/// Leaves `profile` fitted to the peak.
Peak find_peak(ProfileLikelihood& profile, double start, double limit) {
  Peak peak;
  search_between(0, limit, start, [&](double x) {
    peak = {x, profile.at(x)};
    const double slope = peak.point.slope;
    const double step = slope / std::max(-peak.point.curvature, std::abs(slope) / limit + 1e-100);
    return slope * step < kNegligibleGain ? 0 : step;
  });
  return peak;
}

/// How far from the peak, towards `limit`, the likelihood-ratio test still accepts.
double accepted_distance(ProfileLikelihood& profile, const Peak& peak, double limit) {
  const double room = std::abs(limit - peak.x);
  if (room < 2 * kNegligibleIds) return room;
  const double direction = limit > peak.x ? 1 : -1;
  const double start = kZ95 / std::sqrt(std::max(-peak.point.curvature, 4 / (room * room)));
  return search_between(0, room, start, [&](double distance) {
    const ProfileLikelihood::Point point = profile.at(peak.x + direction * distance);
    // This grows almost linearly with the distance, which suits Newton's method.
    const double z = std::sqrt(std::max(2 * (peak.point.value - point.value), 1e-9));
    if (std::abs(z - kZ95) < 1e-3) return 0.0;
    return (kZ95 - z) * z / std::max(-direction * point.slope, 1e-100);
  });
}

/// The model takes the size of the intersection to be a Poisson draw, but it is fixed. This takes
/// off the distance that the same test would accept for a perfectly counted draw of `x`.
double without_poisson_noise(double distance, double x, double direction) {
  const double noise = std::max(0.0, kZ95 * std::sqrt(x) + direction * kZ95 * kZ95 / 3);
  return std::sqrt(std::max(0.0, distance * distance - noise * noise));
}

}  // namespace

Overlap estimate_overlap(CountedRegisters a, CountedRegisters b) {
  a.count = std::min(a.count, kLargestCount);
  b.count = std::min(b.count, kLargestCount);
  const std::uint64_t smaller = std::min(a.count, b.count);
  if (smaller == 0) return {a.count, b.count, {}};

  const auto size = static_cast<double>(smaller);
  const double limit = 2 * size + 10;
  ProfileLikelihood profile(a, b);
  const Peak peak = find_peak(profile, size / 2, limit);
  // As a share of the smaller set's count, so that the parts add up to the counts.
  const double share = a.count <= b.count ? profile.share_of_a() : profile.share_of_b();
  const std::uint64_t both = std::min(round_to_count(share * size), smaller);

  const double below = accepted_distance(profile, peak, 0);
  const double above = accepted_distance(profile, peak, limit);
  const bool may_be_disjoint = peak.x - below < 2 * kNegligibleIds;
  const double low = may_be_disjoint ? 0 : peak.x - without_poisson_noise(below, peak.x, -1);
  const double high = peak.x + without_poisson_noise(above, peak.x, 1);
  return {a.count,
          b.count,
          {both, std::min(round_to_count(low), both),
           std::clamp(round_to_count(high), both, smaller), false}};
}

}  // namespace cardis::types::uv
