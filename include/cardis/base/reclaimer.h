#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace cardis {

/// Destroys large things on a thread of its own, so that no client waits for it. Thread-safe.
class Reclaimer {
 public:
  void discard(std::shared_ptr<const void> garbage);

 private:
  void run(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::vector<std::shared_ptr<const void>> garbage_;
  std::jthread thread_;
};

}  // namespace cardis
