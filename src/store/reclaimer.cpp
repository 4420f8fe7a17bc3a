#include "cardis/store/reclaimer.h"

#include <utility>

namespace cardis::store {

Reclaimer::~Reclaimer() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Reclaimer::discard(std::shared_ptr<const void> garbage) {
  const std::lock_guard lock(mutex_);
  garbage_.push_back(std::move(garbage));
  if (!thread_.joinable()) thread_ = std::thread([this] { run(); });
  wake_.notify_one();
}

void Reclaimer::run() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    wake_.wait(lock, [this] { return stopping_ || !garbage_.empty(); });
    auto batch = std::exchange(garbage_, {});
    lock.unlock();
    batch.clear();
    lock.lock();
  }
}

}  // namespace cardis::store
