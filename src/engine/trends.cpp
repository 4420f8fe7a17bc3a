#include "cardis/engine/trends.h"

#include <algorithm>

#include "cardis/base/buffer.h"
#include "cardis/engine/instance.h"

namespace cardis::engine {
namespace {

constexpr std::size_t kTrendSamples = 11;

}  // namespace

std::size_t used_memory(const Instance& instance) {
  return instance.keyspace.memory_usage() + Buffer::total_capacity();
}

void Trends::sample(const Instance& instance) {
  const std::lock_guard lock(mutex_);
  samples_.push_back({instance.clock.now(), instance.stats.total_commands(),
                      instance.stats.total(Counter::kInputBytes),
                      instance.stats.total(Counter::kOutputBytes)});
  if (samples_.size() > kTrendSamples) samples_.pop_front();
  peak_memory_ = std::max(peak_memory_, used_memory(instance));
}

Trends::Figures Trends::figures() const {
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

void Trends::reset() {
  const std::lock_guard lock(mutex_);
  samples_.clear();
  peak_memory_ = 0;
}

}  // namespace cardis::engine
