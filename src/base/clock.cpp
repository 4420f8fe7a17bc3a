#include "cardis/base/clock.h"

#include <algorithm>
#include <chrono>

namespace cardis {
namespace {

/// The two clocks are not read at the same moment, so a gain this small is not taken for a jump.
constexpr Millis kClockJitter = 1000;

class SystemClock final : public Clock {
 public:
  SystemClock() { watch(); }

  std::int64_t now_micros() const override {
    return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
  }
  Millis monotonic() const override {
    return (std::chrono::steady_clock::now() - start_) / std::chrono::milliseconds(1);
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace

Millis Clock::earliest(Millis patience) const {
  const std::scoped_lock lock(mutex_);
  const Millis elapsed = note_setting();
  const auto lowest = std::ranges::partition_point(
      settings_.begin(), settings_.end() - 1,
      [&](const Setting& setting) { return setting.until <= elapsed - patience; });
  return elapsed + lowest->lead;
}

std::optional<Millis> Clock::confirmed(Millis patience) const {
  return monotonic() < patience ? std::nullopt : std::optional(earliest(patience));
}

void Clock::watch() const {
  const std::scoped_lock lock(mutex_);
  note_setting();
}

Millis Clock::note_setting() const {
  const Millis elapsed = monotonic();
  const Millis lead = now() - elapsed;
  // For all that is known, the last setting held until this moment.
  if (!settings_.empty()) settings_.back().until = elapsed;
  while (!settings_.empty() && settings_.back().lead > lead) settings_.pop_back();
  if (settings_.empty() || lead - settings_.back().lead > kClockJitter) {
    settings_.push_back({lead, elapsed});
  }
  settings_.back().until = elapsed;
  while (settings_.front().until < elapsed - kLongestPatience) settings_.pop_front();
  return elapsed;
}

const Clock& system_clock() {
  static const SystemClock clock;
  return clock;
}

}  // namespace cardis
