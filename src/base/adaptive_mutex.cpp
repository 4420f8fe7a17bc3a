#include "cardis/base/adaptive_mutex.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <ctime>
#include <thread>

namespace cardis {
namespace {

/// Some microseconds: longer than most commands hold a lock, shorter than a sleep and a wake-up.
constexpr int kSpins = 400;
constexpr std::chrono::microseconds kLongestSleep{1000};

void relax_cpu() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace

bool AdaptiveMutex::lock_contended(Patience patience) {
  const auto attempt = [this] {
    const std::uint32_t state = state_.load(std::memory_order_relaxed);
    if (state == 0) return try_lock();
    if (state != kWriter) writer_waits_.store(true, std::memory_order_relaxed);
    return false;
  };
  const bool locked = wait_until(attempt, patience);
  writer_waits_.store(false, std::memory_order_relaxed);
  return locked;
}

bool AdaptiveMutex::wait_until(FunctionRef<bool()> acquired, Patience patience) {
  if (patience == Patience::zero()) return false;
  for (int spin = 0; spin < kSpins; ++spin) {
    if (acquired()) return true;
    relax_cpu();
  }
  const auto start = std::chrono::steady_clock::now();
  for (has_sleepers_ = true; !acquired(); has_sleepers_ = true) {
    const auto left = patience - duration_cast<Patience>(std::chrono::steady_clock::now() - start);
    if (left <= Patience::zero()) return false;
    if (const std::uint32_t state = state_; state != 0) {
      const timespec sleep{.tv_nsec = std::min(left, kLongestSleep).count() * 1000};
      syscall(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, state, &sleep, nullptr, 0);
    } else {
      std::this_thread::yield();  // a writer is waking up to take it
    }
  }
  return true;
}

void AdaptiveMutex::wake_sleepers() {
  has_sleepers_ = false;
  syscall(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr, nullptr, 0);
}

}  // namespace cardis
