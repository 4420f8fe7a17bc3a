#pragma once

#include <atomic>
#include <cstdint>

namespace cardis {

/// Milliseconds: a duration, or an instant counted from the Unix epoch.
using Millis = std::int64_t;

/// The source of wall-clock time for everything a client can observe. Thread-safe.
class Clock {
 public:
  virtual ~Clock() = default;

  virtual std::int64_t now_micros() const = 0;
  Millis now() const { return now_micros() / 1000; }
};

const Clock& system_clock();

/// A clock that moves only when told to.
class ManualClock final : public Clock {
 public:
  explicit ManualClock(Millis start) : now_(start) {}

  std::int64_t now_micros() const override { return now_ * 1000; }
  void advance(Millis duration) { now_ += duration; }
  void set(Millis instant) { now_ = instant; }

 private:
  std::atomic<Millis> now_;
};

}  // namespace cardis
