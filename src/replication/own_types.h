#pragma once

// Keeps Cardis's own types from Redis and Valkey replicas. Such a replica may exit on meeting one
// in a snapshot, and silently skips their commands.

#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "cardis/engine/instance.h"
#include "cardis/resp/parser.h"
#include "cardis/store/transactor.h"
#include "replication/errors.h"

namespace cardis::replication {

bool is_own_type(const types::Value& value);

/// `cause` completes "this server ...".
Refusal own_type_refusal(std::string_view cause);

/// Looks for a key of an own type. Thread-safe.
class OwnKeyFinder {
 public:
  explicit OwnKeyFinder(engine::Instance& instance) : instance_(instance) {}

  /// Throws Refusal if there is one. It may miss a key that is being written.
  void check();

 private:
  engine::Instance& instance_;
  std::mutex mutex_;
  /// A refused replica asks again every second, so the search starts where it last succeeded.
  int db_ = 0;
  std::uint64_t cursor_ = 0;
};

/// Passes a stream on, in whole commands, until one would write an own type.
class OwnWriteScreen {
 public:
  /// Returns the bytes that are now cleared, which last until the next call.
  std::string_view pass(std::string_view bytes);
  /// The name of the command that comes after them and may not pass, if there is one.
  const std::optional<std::string>& stopped_by() const { return stopped_by_; }

 private:
  Buffer held_;
  std::size_t cleared_ = 0;
  resp::Parser parser_;
  resp::Progress progress_;
  std::optional<std::string> stopped_by_;
};

}  // namespace cardis::replication
