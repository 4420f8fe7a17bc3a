#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cardis/base/clock.h"

namespace cardis::statistics {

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

  /// A request as a record shows it. The arguments from `first_secret` on are hidden.
  static std::vector<std::string> abridge(std::span<const std::string_view> args,
                                          std::size_t first_secret);

  /// Gives the record its id, and keeps at most `capacity` records.
  void add(Record record, std::size_t capacity);
  /// Newest first.
  std::vector<Record> latest(std::size_t count) const;
  std::size_t size() const;
  void clear();

 private:
  mutable std::mutex mutex_;
  std::deque<Record> records_;
  std::uint64_t next_id_ = 0;
};

}  // namespace cardis::statistics
