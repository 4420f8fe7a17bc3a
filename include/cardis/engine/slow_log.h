#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include "cardis/base/clock.h"
#include "cardis/engine/command.h"

namespace cardis::engine {

struct Session;

/// The latest commands that took long. Thread-safe.
class SlowLog {
 public:
  struct Record {
    std::uint64_t id = 0;
    Millis time = 0;
    std::int64_t microseconds = 0;
    /// Shortened as Redis does, and without secrets.
    std::vector<std::string> args;
    std::string client_address;
    std::string client_name;
  };

  /// Keeps at most `capacity` records.
  void add(const Command& command, Args args, const Session& session, Millis time,
           std::int64_t microseconds, std::size_t capacity);

  /// Newest first.
  std::vector<Record> latest(std::size_t count) const;
  std::size_t size() const;
  void clear();

 private:
  mutable std::mutex mutex_;
  std::deque<Record> records_;
  std::uint64_t next_id_ = 0;
};

}  // namespace cardis::engine
