#pragma once

#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

#include "cardis/types/hll/registers.h"
#include "cardis/types/uv/estimate.h"

// Simulated sketches of sets whose sizes are known. Hashes are drawn from a seeded generator.
namespace cardis::testing {

using TrialRegisters = std::vector<std::uint8_t>;

inline void add_random_ids(TrialRegisters& registers, int precision, std::uint64_t count,
                           std::mt19937_64& random) {
  for (; count > 0; --count) {
    const types::hll::Slot slot = types::hll::slot_of(random(), precision);
    if (registers[slot.index] < slot.rank) registers[slot.index] = slot.rank;
  }
}

inline std::uint64_t count_registers(const TrialRegisters& registers, int precision) {
  return types::hll::estimate(types::hll::histogram_of(registers), precision);
}

/// How estimates of one number fared.
class TrialScore {
 public:
  explicit TrialScore(std::uint64_t truth) : truth_(truth) {}

  void add(const types::uv::Estimate& estimate) {
    ++trials_;
    squares_ += std::pow(static_cast<double>(estimate.count) - static_cast<double>(truth_), 2);
    covered_ += estimate.low <= truth_ && truth_ <= estimate.high ? 1 : 0;
  }
  /// The root of the mean square, in ids.
  double error() const { return std::sqrt(squares_ / trials_); }
  double coverage() const { return covered_ / trials_; }

 private:
  std::uint64_t truth_;
  double trials_ = 0, squares_ = 0, covered_ = 0;
};

inline TrialScore try_counts(std::uint64_t size, int precision, int trials) {
  std::mt19937_64 random(size + precision);
  TrialScore score(size);
  for (; trials > 0; --trials) {
    TrialRegisters registers(std::size_t{1} << precision);
    add_random_ids(registers, precision, size, random);
    score.add(types::uv::Estimate::of_sketch(count_registers(registers, precision), precision));
  }
  return score;
}

struct OverlapCase {
  std::uint64_t a, b, both;
};

struct OverlapScores {
  TrialScore likelihood;
  TrialScore subtraction;  ///< a + b - union, or zero if that is negative
  /// As `likelihood`, but an interval that reaches the smaller count goes on to that count's high.
  TrialScore with_side_error;
};

inline OverlapScores try_overlaps(OverlapCase sizes, int precision, int trials) {
  std::mt19937_64 random(sizes.a + 3 * sizes.b + 7 * sizes.both);
  OverlapScores scores{TrialScore(sizes.both), TrialScore(sizes.both), TrialScore(sizes.both)};
  for (; trials > 0; --trials) {
    TrialRegisters a(std::size_t{1} << precision);
    add_random_ids(a, precision, sizes.both, random);
    TrialRegisters b = a;
    add_random_ids(a, precision, sizes.a - sizes.both, random);
    add_random_ids(b, precision, sizes.b - sizes.both, random);
    const auto overlap = types::uv::estimate_overlap({a, count_registers(a, precision)},
                                                     {b, count_registers(b, precision)});
    scores.likelihood.add(overlap.both);
    types::uv::Estimate both = overlap.both;
    if (both.high == std::min(overlap.a, overlap.b)) {
      both.high = types::uv::Estimate::of_sketch(both.high, precision).high;
    }
    scores.with_side_error.add(both);

    types::hll::merge_bytes(a, b.data());
    const std::uint64_t sum = overlap.a + overlap.b;
    scores.subtraction.add({.count = sum - std::min(sum, count_registers(a, precision))});
  }
  return scores;
}

}  // namespace cardis::testing
