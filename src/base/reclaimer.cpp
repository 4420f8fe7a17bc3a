#include "cardis/base/reclaimer.h"

#include <chrono>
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
    destroy(std::move(batch));
    lock.lock();
  }
}

void Reclaimer::observe(Observers observers) {
  const std::lock_guard lock(batch_mutex_);
  observers_ = std::move(observers);
}

void Reclaimer::destroy(std::vector<std::shared_ptr<const void>> batch) {
  constexpr std::chrono::milliseconds kLongBatch{3};
  const std::lock_guard lock(batch_mutex_);
  const auto start = std::chrono::steady_clock::now();
  busy_ = true;
  if (observers_.before_batch) observers_.before_batch();
  batch.clear();
  const bool was_long = std::chrono::steady_clock::now() - start > kLongBatch;
  if (was_long && observers_.after_long_batch) observers_.after_long_batch();
  busy_ = false;
}

}  // namespace cardis
