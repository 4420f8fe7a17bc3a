#pragma once

#include <atomic>
#include <cstdint>

namespace cardis {

/// A four-byte mutex for short critical sections: it spins for a moment, then sleeps.
class SpinMutex {
 public:
  bool try_lock() {
    std::uint32_t expected = kFree;
    return state_.compare_exchange_strong(expected, kHeld, std::memory_order_acquire,
                                          std::memory_order_relaxed);
  }

  void lock() {
    if (!try_lock()) [[unlikely]] {
      lock_contended();
    }
  }

  void unlock() {
    if (state_.exchange(kFree, std::memory_order_release) == kHeldWithSleepers) [[unlikely]] {
      wake_one();
    }
  }

 private:
  static constexpr std::uint32_t kFree = 0;
  static constexpr std::uint32_t kHeld = 1;
  static constexpr std::uint32_t kHeldWithSleepers = 2;

  void lock_contended();
  void wake_one();

  std::atomic<std::uint32_t> state_{kFree};
};

}  // namespace cardis
