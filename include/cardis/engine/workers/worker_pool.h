#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "cardis/engine/instance.h"
#include "cardis/engine/workers/long_request.h"

namespace cardis::engine {

/// Threads that run long requests. One is started whenever all are busy, up to a limit, so that a
/// request of a few milliseconds does not queue behind those of seconds. Thread-safe.
class WorkerPool {
 public:
  /// `when_idle` is called on a thread that has had nothing to do for a moment.
  explicit WorkerPool(Instance& instance, std::function<void()> when_idle = {})
      : instance_(instance), when_idle_(std::move(when_idle)) {}

  void submit(std::unique_ptr<LongRequest> request);
  /// Waits for the requests that are running, and drops the rest. Nothing may be submitted after.
  void stop() { threads_.clear(); }

 private:
  void work(const std::stop_token& stop);

  Instance& instance_;
  const std::function<void()> when_idle_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::deque<std::unique_ptr<LongRequest>> queue_;
  std::size_t running_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace cardis::engine
