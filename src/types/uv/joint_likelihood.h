#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace cardis::types::uv {

/// How likely two sketches are if `a` ids went only into the first, `b` only into the second and
/// `x` into both. The model is that of Otmar Ertl, arXiv:1702.01284.
class JointLikelihood {
 public:
  JointLikelihood(std::span<const std::uint8_t> first, std::span<const std::uint8_t> second);

  /// The log-likelihood and those of its derivatives that the search uses.
  struct Point {
    double value = 0;
    double da = 0, db = 0, dx = 0;
    double daa = 0, dbb = 0, dxx = 0, dax = 0, dbx = 0;
  };
  /// All three must be positive.
  Point at(double a, double b, double x) const;

 private:
  /// How many registers hold one non-zero value, by how they compare with their counterparts.
  struct Level {
    double rate = 0;  ///< the chance that an id gives a particular register this value
    double first_higher = 0, first_lower = 0;
    double second_higher = 0, second_lower = 0;
    double equal = 0;
  };

  std::vector<Level> levels_;
  /// The chance that one more id of each kind would have raised a register.
  double risk_a_ = 0, risk_b_ = 0, risk_x_ = 0;
};

}  // namespace cardis::types::uv
