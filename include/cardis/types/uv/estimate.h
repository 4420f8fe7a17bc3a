#pragma once

#include <cstdint>
#include <span>

/// What can be said about the ids behind HyperLogLog registers. Intervals hold the truth about 95%
/// of the time.
namespace cardis::types::uv {

/// The 97.5th percentile of the normal distribution.
inline constexpr double kZ95 = 1.959964;

struct Estimate {
  static Estimate exactly(std::uint64_t count) { return {count, count, count, true}; }
  /// Puts an interval around what a sketch of this precision counted.
  static Estimate of_sketch(std::uint64_t count, int precision);

  std::uint64_t count = 0;
  std::uint64_t low = 0;
  std::uint64_t high = 0;
  bool exact = false;
};

/// Two sets and their intersection, whose interval ends no higher than the smaller count. Where it
/// reaches that, it means "perhaps all of that set", and shares the error of the set's count.
struct Overlap {
  std::uint64_t only_a() const { return a - both.count; }
  std::uint64_t only_b() const { return b - both.count; }
  std::uint64_t either() const;
  /// 0 if both sets are empty.
  double jaccard() const;

  std::uint64_t a = 0;
  std::uint64_t b = 0;
  Estimate both;
};

/// A set's registers, a byte each, and its size as best known.
struct CountedRegisters {
  std::span<const std::uint8_t> registers;
  std::uint64_t count;
};

/// Estimates the intersection by joint maximum likelihood. Both sides have the same precision.
Overlap estimate_overlap(CountedRegisters a, CountedRegisters b);

}  // namespace cardis::types::uv
