#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>

namespace cardis {

/// Milliseconds: a duration, or an instant counted from the Unix epoch.
using Millis = std::int64_t;

/// The source of time for everything a client can observe. Thread-safe.
///
/// The wall clock can be wrong, and can jump. What cannot be undone should therefore go by
/// confirmed(), which believes a later time only when the clock has stood by it for a while.
class Clock {
 public:
  static constexpr Millis kLongestPatience = Millis{24} * 60 * 60 * 1000;

  virtual ~Clock() = default;

  virtual std::int64_t now_micros() const = 0;
  Millis now() const { return now_micros() / 1000; }
  /// The time that has elapsed since this object was made. It never jumps.
  virtual Millis monotonic() const = 0;

  /// The earliest that the time can be, if the wall clock was right at any moment in the last
  /// `patience`, which is at most kLongestPatience. That is now(), unless it has jumped.
  Millis earliest(Millis patience) const;
  /// The same, but nothing until `patience` has elapsed, as the clock may have started out wrong.
  std::optional<Millis> confirmed(Millis patience) const;
  /// Looks for a jump, as the two methods above do. One that is undone between looks goes unseen,
  /// so call this regularly, and first of all in a subclass's constructor.
  void watch() const;

 private:
  /// A setting of the wall clock: how far it was ahead of monotonic(), and until when.
  struct Setting {
    Millis lead;
    Millis until;
  };

  /// Returns monotonic(). Requires the mutex.
  Millis note_setting() const;

  mutable std::mutex mutex_;
  /// The recent settings that no later one undercuts, so both fields ascend. The last is in force.
  mutable std::deque<Setting> settings_;
};

const Clock& system_clock();

/// A clock that moves only when told to.
class ManualClock final : public Clock {
 public:
  explicit ManualClock(Millis start) : lead_(start) { watch(); }

  std::int64_t now_micros() const override { return (lead_ + elapsed_) * 1000; }
  Millis monotonic() const override { return elapsed_; }

  /// Lets time pass.
  void advance(Millis duration) { elapsed_ += duration; }
  /// Makes the wall clock jump, while no time passes.
  void set(Millis instant) {
    lead_ = instant - elapsed_;
    watch();
  }

 private:
  std::atomic<Millis> lead_;
  std::atomic<Millis> elapsed_ = 0;
};

}  // namespace cardis
