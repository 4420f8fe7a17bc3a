#pragma once

#include <atomic>
#include <cstdint>

namespace cardis {

/// A small mutex for short critical sections: it spins for a moment, then sleeps.
class SpinMutex {
 public:
  bool try_lock() { return held_.exchange(1, std::memory_order_acquire) == 0; }

  void lock() {
    if (!try_lock()) [[unlikely]] {
      lock_contended();
    }
  }

  /// A plain store, which unlike an exchange does not wait for the section's writes to drain. The
  /// price is that a thread just falling asleep may be missed, so sleepers also wake by themselves.
  void unlock() {
    held_.store(0, std::memory_order_release);
    if (has_sleepers_.load(std::memory_order_relaxed)) [[unlikely]] {
      wake_sleepers();
    }
  }

 private:
  void lock_contended();
  void wake_sleepers();

  std::atomic<std::uint32_t> held_{0};
  std::atomic<bool> has_sleepers_{false};
};

}  // namespace cardis
