#include "cardis/engine/workers/worker_pool.h"

#include <chrono>
#include <system_error>

#include "cardis/engine/workers/worker.h"

namespace cardis::engine {

void WorkerPool::submit(std::unique_ptr<LongRequest> request) {
  constexpr std::size_t kMostWorkers = 16;
  const std::lock_guard lock(mutex_);
  queue_.push_back(std::move(request));
  wake_.notify_one();
  if (running_ + queue_.size() <= threads_.size() || threads_.size() == kMostWorkers) return;
  try {
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  } catch (const std::system_error&) {
    if (threads_.empty()) throw;
  }
}

void WorkerPool::work(const std::stop_token& stop) {
  constexpr std::chrono::seconds kIdleTime{1};
  const auto has_work = [this] { return !queue_.empty(); };
  Worker worker(instance_);
  std::unique_lock lock(mutex_);
  while (wake_.wait(lock, stop, has_work) && !stop.stop_requested()) {
    std::unique_ptr<LongRequest> request = std::move(queue_.front());
    queue_.pop_front();
    ++running_;
    lock.unlock();
    worker.run(*request);
    request.reset();
    lock.lock();
    --running_;
    if (wake_.wait_for(lock, stop, kIdleTime, has_work) || !when_idle_) continue;
    lock.unlock();
    when_idle_();
    lock.lock();
  }
}

}  // namespace cardis::engine
