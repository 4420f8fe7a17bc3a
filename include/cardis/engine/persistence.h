#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "cardis/base/clock.h"
#include "cardis/base/file_system.h"
#include "cardis/config/config.h"
#include "cardis/engine/snapshots.h"

namespace cardis::engine {

class Saver;
struct Instance;

/// Keeps an instance's data on disk. One thread takes every snapshot, in turn: for SAVE and the
/// save rules, for log rewrites and for replicas. Another syncs the log and retries its failures.
///
/// Thread-safe. Methods that wait must be called with no stripe locked.
class Persistence {
 public:
  /// Gets the reason for a failure, or an empty string, on the snapshot thread.
  using Done = std::function<void(const std::string& failure)>;

  /// Loads the data into an instance that is not serving yet, starts the log, and sets
  /// Instance::persistence. Throws, having changed nothing, if any of the data cannot be loaded.
  explicit Persistence(Instance& instance, FileSystem& files = local_file_system());
  Persistence(const Persistence&) = delete;
  /// Saves nothing: see prepare_to_stop() and close().
  ~Persistence();

  /// Queues a save. `started` runs at the snapshot's instant and must not wait.
  void save(Done done = {}, std::function<void()> started = {});
  /// Queues a rewrite of the log.
  void rewrite(Done done = {});

  /// Takes a snapshot in its turn and waits for the end, which rethrows what a hook threw. The
  /// hooks run on the snapshot thread and hold up other snapshots and shutdown, so `write` must
  /// give up on a peer that has stalled. `on_turn` runs just before the stripes are locked.
  void stream_snapshot(const SnapshotHooks& hooks, const std::function<void()>& on_turn = {});
  /// Throws if the running snapshot must give way. A `write` hook calls it while it waits.
  void check_interruption() const;

  /// Replaces all data with that of `loaded`, and waits only for that. `at_swap` runs with every
  /// stripe locked. A new log is then written in the background. Until it is complete, a restart
  /// finds the old data, whole, and so clients may not write.
  void replace_data(store::Keyspace& loaded, FunctionRef<void()> at_swap);

  enum class FinalSave { kIfConfigured, kAlways, kNever };
  /// Refuses writes from now on, syncs the log and saves. If exiting would lose data and `force` is
  /// not set, it lets writes resume and returns false.
  bool prepare_to_stop(FinalSave choice = FinalSave::kIfConfigured, bool force = false);
  /// Once no more commands run, persists any that were under way during prepare_to_stop(). Returns
  /// false if data is being lost against the user's wish.
  bool close();

  /// The record of saves, or of rewrites.
  struct History {
    /// Running or queued.
    int pending = 0;
    Millis running_since = -1;
    std::uint64_t successes = 0;
    /// Start-up counts as one.
    Millis last_success = 0;
    Millis last_duration = -1;
    std::uint64_t consecutive_failures = 0;
    Millis last_failure = 0;
    std::string failure;
  };
  struct Status {
    History saves;
    History rewrites;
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
    History* history = nullptr;
    Done done;
    /// It goes first, interrupts the running job, and is not itself interrupted.
    bool urgent = false;
  };
  struct Exit {
    FinalSave choice;
    bool force;
  };

  void submit(Job job);
  void run_and_wait(FunctionRef<void()> work, bool urgent);
  void run_jobs();
  void run(const Job& job);
  void schedule();
  bool log_has_outgrown_data(const config::Settings& settings) const;
  void maintain_journal();

  void save_now(FunctionRef<void()> started);
  void rewrite_now();
  bool persist_for_exit();
  void update_hold();
  std::uint64_t changes() const;

  Instance& instance_;
  const std::unique_ptr<Saver> saver_;

  // Only the snapshot thread uses these.
  std::optional<Exit> exit_;
  std::uint64_t changes_at_exit_ = 0;
  bool replacement_unlogged_ = false;
  std::size_t memory_at_rewrite_ = 0;
  std::uint64_t changes_at_rewrite_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable wake_saver_;
  std::condition_variable wake_syncer_;
  std::deque<Job> jobs_;
  bool running_urgent_ = false;
  bool closing_ = false;
  History saves_;
  History rewrites_;
  std::uint64_t saved_changes_ = 0;

  config::Config::Subscription subscription_;
  std::thread snapshot_thread_;
  std::thread sync_thread_;
};

}  // namespace cardis::engine
