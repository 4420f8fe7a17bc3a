#include "cardis/base/spin_mutex.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <ctime>

namespace cardis {
namespace {

/// Some microseconds: longer than most commands hold a lock, shorter than a sleep and a wake-up.
constexpr int kSpins = 400;
constexpr timespec kLongestSleep{.tv_nsec = 1'000'000};

void relax_cpu() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace

void SpinMutex::lock_contended() {
  for (int spin = 0; spin < kSpins; ++spin) {
    if (held_.load(std::memory_order_relaxed) == 0 && try_lock()) return;
    relax_cpu();
  }
  for (has_sleepers_ = true; !try_lock(); has_sleepers_ = true) {
    syscall(SYS_futex, &held_, FUTEX_WAIT_PRIVATE, 1, &kLongestSleep, nullptr, 0);
  }
}

void SpinMutex::wake_sleepers() {
  has_sleepers_ = false;
  syscall(SYS_futex, &held_, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr, nullptr, 0);
}

}  // namespace cardis
