#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "cardis/base/clock.h"
#include "cardis/base/file_system.h"
#include "cardis/config/config.h"
#include "cardis/engine/instance.h"
#include "cardis/persistence/snapshots.h"
#include "cardis/persistence/stream_source.h"
#include "cardis/persistence/write_hold.h"

namespace cardis::persistence {

class Saver;

/// Keeps an instance's data on disk. One thread takes every snapshot, in turn: for SAVE and the
/// save rules, for log rewrites and for replicas. Another syncs the log and retries its failures.
///
/// Thread-safe. Methods that wait must be called with no stripe locked.
class Persistence {
 public:
  /// Gets the reason for a failure, or an empty string, on the snapshot thread.
  using Done = std::function<void(const std::string& failure)>;

  /// Loads the data into an instance whose clients cannot reach it yet, and starts the log. Throws,
  /// having changed nothing, if any of the data cannot be loaded.
  explicit Persistence(engine::Instance& instance, FileSystem& files = local_file_system());
  Persistence(const Persistence&) = delete;
  /// Saves nothing: see prepare_to_stop() and close().
  ~Persistence();

  /// Queues a save. `started` runs at the snapshot's instant and must not wait.
  void save(Done done = {}, std::function<void()> started = {});
  /// Queues a rewrite of the log.
  void rewrite(Done done = {});

  /// Queues a snapshot for a caller that waits for the result, which rethrows what a hook threw.
  /// The hooks run on the snapshot thread and hold up other snapshots and shutdown, so `write` must
  /// give up on a peer that has stalled. `on_turn` runs just before the stripes are locked.
  std::future<void> stream_snapshot(SnapshotHooks hooks, std::function<void()> on_turn = {});
  /// Throws if the running snapshot must give way. A `write` hook calls it while it waits.
  void check_interruption() const;

  /// Where the data that start-up loaded stood in replication, if that is certain.
  const std::optional<journal::StreamPosition>& loaded_position() const;
  /// From now on, saves and close() record what `source` says.
  void record_positions_of(std::shared_ptr<StreamSource> source);

  /// Replaces all data with that of `loaded`, and waits only for that. `at_swap` runs with every
  /// stripe locked. A new log is then written in the background. Until it is complete, a restart
  /// finds the old data, whole, and so clients may not write. The old data's files are kept.
  void replace_data(store::Keyspace& loaded, FunctionRef<void()> at_swap);

  enum class FinalSave { kIfConfigured, kAlways, kNever };
  /// Refuses writes from now on, syncs the log and saves, ahead of other jobs. If exiting would
  /// lose data and `force` is not set, it lets writes resume. `done` is told whether the server may
  /// stop, on the snapshot thread. Only one call is ever told that it may.
  void prepare_to_stop(FinalSave choice, bool force, std::function<void(bool may_stop)> done);
  /// Whether prepare_to_stop() is at work, or has agreed.
  bool is_stopping() const { return stopping_; }
  /// Once no more commands run, persists any that were under way during prepare_to_stop(). Returns
  /// false if data is being lost against the user's wish.
  bool close();

  /// How saves, or rewrites, have fared. Times are by Clock::monotonic(), except where noted.
  struct JobRecord {
    /// Running or queued.
    int pending = 0;
    Millis running_since = -1;
    std::uint64_t successes = 0;
    /// By the wall clock, which may jump. Start-up counts as one.
    Millis last_success = 0;
    Millis succeeded_at = 0;
    Millis last_duration = -1;
    std::uint64_t consecutive_failures = 0;
    Millis last_failure = 0;
    std::string failure;
  };
  struct Status {
    JobRecord saves;
    JobRecord rewrites;
    std::uint64_t unsaved_changes = 0;
    /// False while `appendonly` waits for its first rewrite.
    bool logging = false;
    std::uint64_t log_size = 0;
    std::uint64_t log_base_size = 0;
  };
  Status status() const;

 private:
  struct Job {
    std::function<void()> work;
    JobRecord* record = nullptr;
    Done done;
    /// It goes first, interrupts the running job, and is not itself interrupted.
    bool urgent = false;
  };
  struct Exit {
    FinalSave choice;
    bool force;
  };

  void submit(Job job);
  std::future<void> submit_awaited(std::function<void()> work, bool urgent);
  void run_jobs();
  void run(const Job& job);
  void schedule();
  bool log_has_outgrown_data(const config::Settings& settings) const;
  void maintain_journal();

  void save_now(FunctionRef<void()> started);
  void rewrite_now();
  void record_stop();
  std::shared_ptr<StreamSource> stream_source() const;
  bool persist_for_exit();
  void update_hold();
  std::uint64_t changes() const;

  engine::Instance& instance_;
  const std::unique_ptr<Saver> saver_;
  WriteHold hold_{instance_};
  std::atomic<bool> stopping_ = false;

  // Only the snapshot thread uses these.
  std::optional<Exit> exit_;
  std::uint64_t changes_at_exit_ = 0;
  bool replacement_unlogged_ = false;
  std::size_t memory_at_rewrite_ = 0;
  std::uint64_t changes_at_rewrite_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable wake_saver_;
  std::deque<Job> jobs_;
  bool running_urgent_ = false;
  bool closing_ = false;
  JobRecord saves_;
  JobRecord rewrites_;
  std::uint64_t saved_changes_ = 0;
  std::shared_ptr<StreamSource> stream_source_;

  config::Config::Subscription subscription_;
  std::jthread snapshot_thread_;
  std::jthread sync_thread_;
};

}  // namespace cardis::persistence
