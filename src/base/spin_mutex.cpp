#include "cardis/base/spin_mutex.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <ctime>
#include <thread>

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
  wait_until([this] {
    const std::uint32_t state = state_.load(std::memory_order_relaxed);
    if (state == 0) return try_lock();
    if (state != kWriter) writer_waits_.store(true, std::memory_order_relaxed);
    return false;
  });
  writer_waits_.store(false, std::memory_order_relaxed);
}

void SpinMutex::wait_until(FunctionRef<bool()> acquired) {
  for (int spin = 0; spin < kSpins; ++spin) {
    if (acquired()) return;
    relax_cpu();
  }
  for (has_sleepers_ = true; !acquired(); has_sleepers_ = true) {
    if (const std::uint32_t state = state_; state != 0) {
      syscall(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, state, &kLongestSleep, nullptr, 0);
    } else {
      std::this_thread::yield();  // a writer is waking up to take it
    }
  }
}

void SpinMutex::wake_sleepers() {
  has_sleepers_ = false;
  syscall(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr, nullptr, 0);
}

}  // namespace cardis
