#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace cardis {

/// Destroys large things on a thread of its own, so that no client waits for it. Thread-safe.
class Reclaimer {
 public:
  void discard(std::shared_ptr<const void> garbage);
  bool is_busy() const { return busy_.load(std::memory_order_relaxed); }

  /// Each is called on the reclaimer's thread, and may be empty.
  struct Observers {
    std::function<void()> before_batch;
    /// Called only after a batch that took milliseconds.
    std::function<void()> after_long_batch;
  };
  /// Waits for any batch that is under way.
  void observe(Observers observers);

 private:
  void run(const std::stop_token& stop);

  void destroy(std::vector<std::shared_ptr<const void>> batch);

  std::atomic<bool> busy_ = false;
  std::mutex batch_mutex_;
  Observers observers_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::vector<std::shared_ptr<const void>> garbage_;
  std::jthread thread_;
};

}  // namespace cardis
