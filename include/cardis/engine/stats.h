#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "cardis/base/relaxed.h"
#include "cardis/engine/command.h"

namespace cardis::engine {

enum class Counter : std::uint8_t {
  kConnectionsReceived,
  kConnectionsRejected,
  kInputBytes,
  kOutputBytes,
  kInputLimitDisconnections,
  kOutputLimitDisconnections,
  kErrorReplies,
  kKeyspaceHits,
  kKeyspaceMisses,
  kExpiredKeys,
  kEvictedKeys,
  /// Changes to keys, for the save rules. It is never reset.
  kChanges,
  kCount,
};

enum class CommandCounter : std::uint8_t {
  kCalls,
  /// For kFast commands, an estimate from a sample of calls.
  kNanoseconds,
  kRejected,
  kFailed,
  kCount,
};

/// A full set of counters: one thread's, or the sum of all.
class Counters {
 public:
  explicit Counters(const CommandTable& table)
      : cells_(kFirstCommandCell + table.rows().size() * kCellsPerCommand) {}

  Relaxed<std::uint64_t>& operator[](Counter counter) {
    return cells_[static_cast<std::size_t>(counter)];
  }
  Relaxed<std::uint64_t>& of(const Command& command, CommandCounter counter) {
    return cells_[kFirstCommandCell + command.id * kCellsPerCommand +
                  static_cast<std::size_t>(counter)];
  }

 private:
  friend class Stats;

  static constexpr auto kFirstCommandCell = static_cast<std::size_t>(Counter::kCount);
  static constexpr auto kCellsPerCommand = static_cast<std::size_t>(CommandCounter::kCount);

  std::vector<Relaxed<std::uint64_t>> cells_;
};

/// The server's counters. Each thread writes its own set, and readers add them up. Thread-safe.
class Stats {
 public:
  explicit Stats(const CommandTable& table) : table_(table), baseline_(table) {}

  /// A set for one thread to write, until it gives it back.
  Counters& borrow();
  void give_back(Counters& counters);

  /// Since the last reset().
  Counters totals() const;
  std::uint64_t total(Counter counter) const;
  std::uint64_t total_commands() const;

  /// Counts an error reply under its code, the first word.
  void count_error(std::string_view message);
  std::map<std::string, std::uint64_t, std::less<>> errors() const;

  void reset();

 private:
  Counters sum() const;

  const CommandTable& table_;
  mutable std::mutex mutex_;
  std::list<Counters> sets_;
  std::vector<Counters*> idle_;
  Counters baseline_;
  std::map<std::string, std::uint64_t, std::less<>> errors_;
};

}  // namespace cardis::engine
