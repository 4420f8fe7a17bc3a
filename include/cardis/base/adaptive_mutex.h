#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "cardis/base/function_ref.h"

namespace cardis {

/// A small mutex for short critical sections: it spins for a moment, then sleeps. Readers may share
/// it, but a writer that has waited for readers goes before the next of them.
class AdaptiveMutex {
 public:
  using Patience = std::chrono::microseconds;
  static constexpr Patience kForever = Patience::max();

  bool try_lock() {
    std::uint32_t free = 0;
    return state_.compare_exchange_strong(free, kWriter, std::memory_order_acquire,
                                          std::memory_order_relaxed);
  }

  bool try_lock_for(Patience patience) { return try_lock() || lock_contended(patience); }
  void lock() { try_lock_for(kForever); }

  /// A plain store, which unlike an exchange does not wait for the section's writes to drain. The
  /// price is that a thread just falling asleep may be missed, so sleepers also wake by themselves.
  void unlock() {
    state_.store(0, std::memory_order_release);
    wake_any_sleepers();
  }

  bool try_lock_shared() {
    std::uint32_t readers = state_.load(std::memory_order_relaxed);
    if (readers == kWriter || writer_waits_.load(std::memory_order_relaxed)) return false;
    return state_.compare_exchange_strong(readers, readers + 1, std::memory_order_acquire,
                                          std::memory_order_relaxed);
  }

  bool try_lock_shared_for(Patience patience) {
    return try_lock_shared() || wait_until([this] { return try_lock_shared(); }, patience);
  }
  void lock_shared() { try_lock_shared_for(kForever); }

  void unlock_shared() {
    if (state_.fetch_sub(1, std::memory_order_release) == 1) wake_any_sleepers();
  }

 private:
  static constexpr std::uint32_t kWriter = ~std::uint32_t{0};

  [[gnu::cold]] bool lock_contended(Patience patience);
  [[gnu::cold]] bool wait_until(FunctionRef<bool()> acquired, Patience patience);
  void wake_any_sleepers() {
    if (has_sleepers_.load(std::memory_order_relaxed)) [[unlikely]] {
      wake_sleepers();
    }
  }
  void wake_sleepers();

  /// The number of readers, or kWriter.
  std::atomic<std::uint32_t> state_{0};
  std::atomic<bool> has_sleepers_{false};
  std::atomic<bool> writer_waits_{false};
};

}  // namespace cardis
