#include "cardis/statistics/sampler.h"

#include <algorithm>

namespace cardis::statistics {
namespace {

constexpr std::size_t kSamplesKept = 11;

}  // namespace

void Sampler::sample(Millis now, const Stats& stats, std::size_t used_memory) {
  const std::lock_guard lock(mutex_);
  samples_.push_back({now, stats.total_commands(), stats.total(Stat::kInputBytes),
                      stats.total(Stat::kOutputBytes)});
  if (samples_.size() > kSamplesKept) samples_.pop_front();
  peak_memory_ = std::max(peak_memory_, used_memory);
}

Sampler::Figures Sampler::figures() const {
  const std::lock_guard lock(mutex_);
  const auto rate = [&](std::uint64_t Sample::* counter) {
    if (samples_.empty()) return 0.0;
    const Sample& first = samples_.front();
    const Sample& last = samples_.back();
    // The clock may be set back, and the counters reset.
    if (last.time <= first.time || last.*counter < first.*counter) return 0.0;
    return 1000.0 * static_cast<double>(last.*counter - first.*counter) /
           static_cast<double>(last.time - first.time);
  };
  return {rate(&Sample::commands), rate(&Sample::input_bytes), rate(&Sample::output_bytes),
          peak_memory_};
}

void Sampler::reset() {
  const std::lock_guard lock(mutex_);
  samples_.clear();
  peak_memory_ = 0;
}

}  // namespace cardis::statistics
