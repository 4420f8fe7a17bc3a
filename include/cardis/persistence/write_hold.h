#pragma once

#include <mutex>
#include <string>

#include "cardis/engine/instance.h"

namespace cardis::persistence {

/// Has the journal refuse clients' writes while they could not be kept. It follows CONFIG SET at
/// once, however busy the snapshot thread is. Thread-safe.
class WriteHold {
 public:
  struct Reasons {
    bool stopping = false;
    /// A primary's data has replaced ours, and the new log is not yet complete.
    bool replacement_unlogged = false;
    /// Why the last save failed, if it did and there is no log.
    std::string save_failure;
  };

  explicit WriteHold(engine::Instance& instance);

  void set(Reasons reasons);
  /// Whether writes are refused until a save succeeds.
  bool awaits_save() const;

 private:
  // These need the mutex.
  bool save_failure_counts() const;
  std::string refusal() const;
  void apply();

  engine::Instance& instance_;
  mutable std::mutex mutex_;
  Reasons reasons_;
  std::string applied_;
  config::Config::Subscription subscription_;
};

}  // namespace cardis::persistence
