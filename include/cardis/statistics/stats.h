#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cardis/base/relaxed.h"

namespace cardis::statistics {

enum class Stat : std::uint8_t {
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

enum class CommandStat : std::uint8_t {
  kCalls,
  /// For kFast commands, an estimate from a sample of calls.
  kNanoseconds,
  kRejected,
  kFailed,
  kCount,
};

/// A full set of statistics: one thread's, or the sum of all. Commands go by their row's id.
class Tally {
 public:
  explicit Tally(std::size_t command_count)
      : cells_(kFirstCommandCell + command_count * kCellsPerCommand) {}

  Relaxed<std::uint64_t>& operator[](Stat stat) { return cells_[std::to_underlying(stat)]; }
  Relaxed<std::uint64_t>& operator[](std::size_t command, CommandStat stat) {
    return cells_[kFirstCommandCell + command * kCellsPerCommand + std::to_underlying(stat)];
  }

 private:
  friend class Stats;

  static constexpr std::size_t kFirstCommandCell = std::to_underlying(Stat::kCount);
  static constexpr std::size_t kCellsPerCommand = std::to_underlying(CommandStat::kCount);

  std::vector<Relaxed<std::uint64_t>> cells_;
};

/// The server's statistics. Each thread writes its own Tally, and readers add them up. Thread-safe.
class Stats {
 public:
  explicit Stats(std::size_t command_count)
      : command_count_(command_count), baseline_(command_count) {}

  /// A tally for one thread to write. What it holds still counts after it is let go, which must be
  /// before this object is destroyed.
  std::shared_ptr<Tally> borrow();

  /// Since the last reset().
  Tally totals() const;
  std::uint64_t total(Stat stat) const { return totals()[stat]; }
  std::uint64_t total_commands() const;

  /// Counts an error reply under its code, the first word.
  void count_error(std::string_view message);
  std::map<std::string, std::uint64_t, std::less<>> errors() const;

  void reset();

 private:
  Tally sum() const;

  const std::size_t command_count_;
  mutable std::mutex mutex_;
  std::list<Tally> tallies_;
  std::vector<Tally*> idle_;
  Tally baseline_;
  std::map<std::string, std::uint64_t, std::less<>> errors_;
};

}  // namespace cardis::statistics
