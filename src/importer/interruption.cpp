#include "importer/interruption.h"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace cardis::importer {
namespace {

std::atomic<int> caught_signal = 0;
static_assert(decltype(caught_signal)::is_always_lock_free, "a signal handler writes it");

}  // namespace

void catch_interruptions() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    const auto previous = std::signal(signal, [](int number) { caught_signal = number; });
    if (previous == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  std::signal(SIGPIPE, SIG_IGN);
}

int interruption() { return caught_signal; }

}  // namespace cardis::importer
