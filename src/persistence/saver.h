#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "cardis/base/function_ref.h"
#include "cardis/engine/instance.h"
#include "cardis/journal/log_file.h"
#include "persistence/data_directory.h"
#include "persistence/discarded_tail.h"
#include "persistence/recovery.h"

namespace cardis::persistence {

/// Thrown by a snapshot that was told to give up.
struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("it was interrupted") {}
};

/// What to do around a snapshot's instant. Both are optional.
struct InstantHooks {
  /// Runs just before the stripes are locked.
  std::function<void()> before;
  /// Runs while they are, and returns the place in replication to record, if any.
  std::function<std::optional<journal::StreamPosition>()> during;
};

/// Writes a snapshot to an empty file and syncs it. Returns its size.
std::uint64_t write_snapshot_file(engine::Instance& instance, File& file, const InstantHooks& hooks,
                                  FunctionRef<void()> between_writes);

/// Every change that a server makes to its data directory, each ordered so that a crash or a
/// failure at any step leaves a directory that loads with all that it held.
///
/// One thread uses it at a time, except where noted. Failures throw.
class Saver {
 public:
  /// Recovers the data and, with `appendonly`, starts logging.
  Saver(engine::Instance& instance, FileSystem& files);

  /// Replaces the snapshot file.
  void save(const InstantHooks& hooks = {});
  /// Replaces the log with a snapshot and a new increment, and so starts logging if it was off.
  void rewrite();
  void stop_logging() noexcept;
  /// Records how long the log is, and where that leaves replication, once no more writes can come.
  void record_stop(const std::optional<journal::StreamPosition>& stream) noexcept;
  /// The data, which takes this much memory, is being replaced. The next save or rewrite will first
  /// keep the files that hold it.
  void note_replacement(std::uint64_t memory);
  /// If one of the log's files has been taken away, makes the journal need a rewrite.
  void check_log_exists() noexcept;

  // Any thread may use these.

  /// Where the data that start-up loaded stood in replication, if that is certain.
  const std::optional<journal::StreamPosition>& loaded_position() const { return loaded_position_; }

  struct LogSize {
    std::uint64_t base = 0;
    std::uint64_t total = 0;
  };
  /// Nothing unless the journal is writing to a log that a restart would load.
  std::optional<LogSize> log_size() const;
  bool logging() const { return log_size().has_value(); }
  /// While set, snapshots throw Interrupted.
  std::atomic<bool> interrupted = false;

 private:
  void keep_originals(const Recovered& recovered);
  void discard(std::vector<Loaded::TornTail> torn_tails);
  void keep_what_would_be_lost();
  void resume_log();
  void record_snapshot(std::uint64_t fingerprint, std::uint64_t logged_at_instant);
  bool sync_log(journal::Manifest& manifest);
  void forget_previous_snapshot();
  journal::Manifest::Part add_increment();
  void write_base(const journal::Manifest& next, bool continues_log);
  std::uint64_t write_file(const std::string& path, const InstantHooks& hooks);
  void track(std::shared_ptr<journal::LogFile> increment, const journal::Manifest::Part& part);
  void tidy() noexcept;

  engine::Instance& instance_;
  FileSystem& files_;
  DataDirectory directory_;
  journal::LogDirectory& log_;
  /// The fingerprint of the snapshot file, as this server last read or wrote it.
  std::optional<std::uint64_t> snapshot_;
  journal::Manifest::Part increment_part_;
  std::optional<journal::StreamPosition> loaded_position_;
  std::shared_ptr<DiscardedTail> tail_;
  /// The memory of replaced data whose files have yet to be kept, or else 0.
  std::uint64_t replaced_memory_ = 0;

  mutable std::mutex mutex_;  // Held to write these, and by other threads to read them.
  std::shared_ptr<journal::LogFile> increment_;
  LogSize size_before_increment_;
};

}  // namespace cardis::persistence
