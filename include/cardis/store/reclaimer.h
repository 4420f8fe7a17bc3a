#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace cardis::store {

/// Destroys large things on a thread of its own, so that no client waits for it. Thread-safe.
class Reclaimer {
 public:
  Reclaimer() = default;
  /// Waits until everything has been destroyed.
  ~Reclaimer();

  void discard(std::shared_ptr<const void> garbage);

 private:
  void run();

  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<std::shared_ptr<const void>> garbage_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace cardis::store
