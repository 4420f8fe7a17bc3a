#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>

#include "cardis/base/clock.h"
#include "cardis/statistics/stats.h"

namespace cardis::statistics {

/// The figures that come from watching a server over time. Thread-safe.
class Sampler {
 public:
  struct Figures {
    // Per second, over about the last second.
    double commands = 0;
    double input_bytes = 0;
    double output_bytes = 0;
    /// The highest use of memory that was sampled.
    std::size_t peak_memory = 0;
  };

  /// Call it several times a second.
  void sample(Millis now, const Stats& stats, std::size_t used_memory);
  Figures figures() const;
  void reset();

 private:
  struct Sample {
    Millis time;
    std::uint64_t commands;
    std::uint64_t input_bytes;
    std::uint64_t output_bytes;
  };

  mutable std::mutex mutex_;
  std::deque<Sample> samples_;
  std::size_t peak_memory_ = 0;
};

}  // namespace cardis::statistics
