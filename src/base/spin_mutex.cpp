#include "cardis/base/spin_mutex.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace cardis {
namespace {

/// Some microseconds: longer than most commands hold a lock, shorter than a sleep and a wake-up.
constexpr int kSpins = 400;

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
    if (state_.load(std::memory_order_relaxed) == kFree && try_lock()) return;
    relax_cpu();
  }
  // A futex rather than std::atomic::wait, which spins and yields again before it sleeps.
  while (state_.exchange(kHeldWithSleepers, std::memory_order_acquire) != kFree) {
    syscall(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, kHeldWithSleepers, nullptr, nullptr, 0);
  }
}

void SpinMutex::wake_one() {
  syscall(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, 1, nullptr, nullptr, 0);
}

}  // namespace cardis
