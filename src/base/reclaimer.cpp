#include "cardis/base/reclaimer.h"

#include <utility>

namespace cardis {

void Reclaimer::discard(std::shared_ptr<const void> garbage) {
  const std::lock_guard lock(mutex_);
  garbage_.push_back(std::move(garbage));
  if (!thread_.joinable())
    thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
  wake_.notify_one();
}

void Reclaimer::run(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (wake_.wait(lock, stop, [this] { return !garbage_.empty(); })) {
    auto batch = std::exchange(garbage_, {});
    lock.unlock();
    batch.clear();
    lock.lock();
  }
}

}  // namespace cardis
