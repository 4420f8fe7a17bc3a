#include "cardis/persistence/persistence.h"

#include <algorithm>
#include <chrono>
#include <future>

#include "cardis/base/log.h"
#include "cardis/engine/instance.h"
#include "persistence/saver.h"

namespace cardis::persistence {
namespace {

constexpr std::chrono::milliseconds kPersistenceTick{100};
constexpr std::chrono::seconds kSyncInterval{1};

// A failed job waits a second before it is tried again, then twice as long each time, up to these.
constexpr Millis kLongestUrgentPause = 8'000;
constexpr Millis kLongestRoutinePause = 600'000;

bool may_retry(const Persistence::JobRecord& record, Millis now, Millis longest_pause) {
  if (record.pending > 0) return false;
  if (record.consecutive_failures == 0) return true;
  const Millis pause = Millis{500} << std::min<std::uint64_t>(record.consecutive_failures, 20);
  return now - record.last_failure >= std::min(pause, longest_pause);
}

bool syncs_always(const config::Settings& settings) {
  return settings.appendfsync == config::FsyncPolicy::kAlways;
}

/// Returns why `work` failed, or nothing.
std::string failure_of(FunctionRef<void()> work) {
  try {
    work();
    return {};
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace

Persistence::Persistence(engine::Instance& instance, FileSystem& files)
    : instance_(instance),
      saver_(std::make_unique<Saver>(instance, files)),
      memory_at_rewrite_(instance.keyspace.memory_usage()) {
  instance_.stats.reset();  // Replayed commands are not traffic.
  saves_.last_success = rewrites_.last_success = instance_.clock.now();
  saves_.succeeded_at = rewrites_.succeeded_at = instance_.clock.monotonic();
  subscription_ = instance_.config.add_listener([this](const auto&, const config::Settings& now) {
    instance_.journal.sync_each_commit(syncs_always(now));
    wake_saver_.notify_one();
  });
  instance_.config.update([](auto&) {});  // Runs the listener once, in turn with any CONFIG SET.
  snapshot_thread_ = std::jthread([this] { run_jobs(); });
  sync_thread_ = std::jthread([this] { maintain_journal(); });
  instance_.journal.set_helped(true);
}

Persistence::~Persistence() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
    saver_->interrupted = true;
  }
  wake_saver_.notify_one();
  instance_.journal.set_helped(false);
  snapshot_thread_.join();
  sync_thread_.join();
  saver_->stop_logging();
}

// Requests ---------------------------------------------------------------------------------------

void Persistence::save(Done done, std::function<void()> started) {
  if (!started) started = [] {};
  submit({[this, started = std::move(started)] { save_now(started); }, &saves_, std::move(done)});
}

void Persistence::rewrite(Done done) {
  submit({[this] { rewrite_now(); }, &rewrites_, std::move(done)});
}

std::future<void> Persistence::stream_snapshot(SnapshotHooks hooks, std::function<void()> on_turn) {
  const auto take = [this, hooks = std::move(hooks), on_turn = std::move(on_turn)] {
    const auto write = [&](std::string_view bytes) {
      check_interruption();
      hooks.write(bytes);
    };
    if (on_turn) on_turn();
    write_snapshot(instance_.keyspace, {hooks.at_instant, write, hooks.inspect});
  };
  return submit_awaited(take, false);
}

void Persistence::check_interruption() const {
  if (saver_->interrupted) throw Interrupted();
}

const std::optional<journal::StreamPosition>& Persistence::loaded_position() const {
  return saver_->loaded_position();
}

void Persistence::record_positions_of(std::shared_ptr<StreamSource> source) {
  const std::lock_guard lock(mutex_);
  stream_source_ = std::move(source);
}

std::shared_ptr<StreamSource> Persistence::stream_source() const {
  const std::lock_guard lock(mutex_);
  return stream_source_;
}

void Persistence::replace_data(store::Keyspace& loaded, FunctionRef<void()> at_swap) {
  const auto swap = [&] {
    const auto settings = instance_.config.current();
    replacement_unlogged_ = settings->appendonly;
    update_hold();
    saver_->stop_logging();
    if (count_keys(instance_) > 0) saver_->note_replacement(instance_.keyspace.memory_usage());
    store::Transactor txn(instance_.keyspace);
    txn.declare_all();
    txn.begin(instance_.clock.now(), store::Mode::kNeverExpire);
    txn.replace_all(loaded);
    at_swap();
    txn.release();
    // The next save that a rule asks for could be an hour away.
    if (!settings->appendonly && !settings->save.empty()) save();
    const std::lock_guard lock(mutex_);
    --saved_changes_;  // The swap counts as a change.
  };
  submit_awaited(swap, true).get();
}

void Persistence::prepare_to_stop(FinalSave choice, bool force,
                                  std::function<void(bool may_stop)> done) {
  const auto prepare = [this, choice, force, done = std::move(done)] {
    if (exit_) return;
    exit_ = {choice, force};
    stopping_ = true;
    update_hold();
    const bool may_stop = persist_for_exit();
    if (!may_stop) exit_.reset();
    stopping_ = may_stop;
    update_hold();
    done(may_stop);
  };
  submit({.work = prepare, .urgent = true});
}

bool Persistence::close() {
  bool whole = true;
  const auto finish = [&] {
    if (!exit_ || changes() != changes_at_exit_) {
      exit_ = exit_.value_or(Exit{FinalSave::kIfConfigured, false});
      whole = persist_for_exit();
    }
    record_stop();
  };
  submit_awaited(finish, true).get();
  return whole;
}

Persistence::Status Persistence::status() const {
  const auto size = saver_->log_size();
  const std::lock_guard lock(mutex_);
  return {.saves = saves_,
          .rewrites = rewrites_,
          .unsaved_changes = changes() - saved_changes_,
          .logging = size.has_value(),
          .log_size = size ? size->total : 0,
          .log_base_size = size ? size->base : 0};
}

// The snapshot thread ----------------------------------------------------------------------------

void Persistence::submit(Job job) {
  const std::lock_guard lock(mutex_);
  if (job.record != nullptr) ++job.record->pending;
  if (job.urgent && !running_urgent_) saver_->interrupted = true;
  const auto place = job.urgent ? jobs_.begin() : jobs_.end();
  jobs_.insert(place, std::move(job));
  wake_saver_.notify_one();
}

std::future<void> Persistence::submit_awaited(std::function<void()> work, bool urgent) {
  const auto task = std::make_shared<std::packaged_task<void()>>(std::move(work));
  std::future<void> result = task->get_future();
  submit({.work = [task] { (*task)(); }, .urgent = urgent});
  return result;
}

void Persistence::run_jobs() {
  while (true) {
    schedule();
    std::unique_lock lock(mutex_);
    if (jobs_.empty() && !closing_) wake_saver_.wait_for(lock, kPersistenceTick);
    if (closing_) return;
    if (jobs_.empty()) continue;
    const Job job = std::move(jobs_.front());
    jobs_.pop_front();
    running_urgent_ = job.urgent;
    // After the final save, other jobs fail at once, so that none outlives those who wait for it.
    saver_->interrupted = exit_ && !job.urgent;
    if (job.record != nullptr) job.record->running_since = instance_.clock.monotonic();
    lock.unlock();
    run(job);
  }
}

void Persistence::run(const Job& job) {
  const std::string failure = failure_of(job.work);
  if (job.record != nullptr) {
    const std::string_view name = job.record == &saves_ ? "save" : "log rewrite";
    if (!failure.empty()) log::warning("The {} failed: {}", name, failure);

    const std::lock_guard lock(mutex_);
    JobRecord& record = *job.record;
    const Millis now = instance_.clock.monotonic();
    --record.pending;
    record.last_duration = now - std::exchange(record.running_since, -1);
    if (failure.empty()) {
      ++record.successes;
      record.last_success = instance_.clock.now();
      record.succeeded_at = now;
      record.consecutive_failures = 0;
      record.failure.clear();
    } else if (!saver_->interrupted) {
      record.last_failure = now;
      ++record.consecutive_failures;
      record.failure = failure;
    }
    update_hold();  // before INFO can show the outcome
  }
  if (job.done) job.done(failure);
}

void Persistence::schedule() {
  if (exit_) return;
  const auto settings = instance_.config.current();
  if (!settings->appendonly && (saver_->logging() || replacement_unlogged_)) {
    saver_->stop_logging();
    replacement_unlogged_ = false;
    update_hold();
  }

  saver_->check_log_exists();
  const Status state = status();
  const Millis now = instance_.clock.monotonic();
  if (settings->appendonly) {
    const bool needed = !state.logging || instance_.journal.needs_rewrite();
    if ((needed || log_has_outgrown_data(*settings)) &&
        may_retry(state.rewrites, now, needed ? kLongestUrgentPause : kLongestRoutinePause)) {
      rewrite();
    }
  }

  const auto is_due = [&](const config::SaveRule& rule) {
    return state.unsaved_changes > 0 &&
           std::cmp_greater_equal(state.unsaved_changes, rule.changes) &&
           (now - state.saves.succeeded_at) / 1000 >= rule.seconds;
  };
  // Without a log, the snapshot is all there is.
  const Millis longest_pause = state.logging ? kLongestRoutinePause : kLongestUrgentPause;
  if ((hold_.awaits_save() || std::ranges::any_of(settings->save, is_due)) &&
      may_retry(state.saves, now, longest_pause)) {
    save();
  }
}

bool Persistence::log_has_outgrown_data(const config::Settings& settings) const {
  const auto size = saver_->log_size();
  if (!size || settings.auto_aof_rewrite_percentage == 0) return false;
  // If the data has shrunk since the base was written, a new base would be smaller in proportion.
  const double shrinkage =
      std::min(1.0, static_cast<double>(instance_.keyspace.memory_usage() + 1) /
                        static_cast<double>(memory_at_rewrite_ + 1));
  const double growth = 1 + static_cast<double>(settings.auto_aof_rewrite_percentage) / 100;
  return size->total >= settings.auto_aof_rewrite_min_size && changes() != changes_at_rewrite_ &&
         static_cast<double>(size->total) >= static_cast<double>(size->base) * shrinkage * growth;
}

void Persistence::save_now(FunctionRef<void()> started) {
  std::uint64_t changes_at_instant = 0;
  const std::shared_ptr<StreamSource> stream = stream_source();
  std::unique_lock<std::mutex> frozen;
  const auto before_instant = [&] {
    if (stream) frozen = stream->freeze();
  };
  const auto at_instant = [&] {
    const auto held = std::move(frozen);
    changes_at_instant = changes();
    started();
    return stream ? stream->position() : std::nullopt;
  };
  saver_->save({before_instant, at_instant});
  log::notice("Saved the snapshot");
  const std::lock_guard lock(mutex_);
  saved_changes_ = changes_at_instant;
}

void Persistence::rewrite_now() {
  const std::size_t memory = instance_.keyspace.memory_usage();
  const std::uint64_t changes_before = changes();
  saver_->rewrite();
  log::notice("Rewrote the log");
  memory_at_rewrite_ = memory;
  changes_at_rewrite_ = changes_before;
  replacement_unlogged_ = false;
  update_hold();
}

void Persistence::record_stop() {
  const std::shared_ptr<StreamSource> stream = stream_source();
  if (!stream) return saver_->record_stop(std::nullopt);
  const auto frozen = stream->freeze();
  saver_->record_stop(stream->position());
}

/// Returns whether the server may exit.
bool Persistence::persist_for_exit() {
  const auto settings = instance_.config.current();
  const auto succeeds = [](std::string_view name, FunctionRef<void()> work) {
    const std::string failure = failure_of(work);
    if (!failure.empty()) log::warning("The final {} failed: {}", name, failure);
    return failure.empty();
  };
  changes_at_exit_ = changes();
  saver_->check_log_exists();

  // Records that are stuck were never acknowledged, so the log is whole without them.
  instance_.journal.retry();
  const bool logged = settings->appendonly && ((saver_->logging() && instance_.journal.sync()) ||
                                               succeeds("log rewrite", [&] { rewrite_now(); }));
  const bool must_save = exit_->choice == FinalSave::kAlways;
  const bool should_save =
      must_save || (exit_->choice == FinalSave::kIfConfigured && !settings->save.empty());
  const bool saved = should_save && succeeds("save", [&] { save_now([] {}); });

  const bool wants_data_kept = settings->appendonly || should_save;
  const bool is_kept = saved || (!must_save && (logged || status().unsaved_changes == 0));
  if (is_kept || !wants_data_kept || exit_->force) return true;
  log::warning("Not exiting, as data would be lost. Mend the disk, or use SHUTDOWN FORCE");
  return false;
}

void Persistence::update_hold() {
  hold_.set({.stopping = exit_.has_value(),
             .replacement_unlogged = replacement_unlogged_,
             .save_failure = saver_->logging() ? "" : saves_.failure});
}

std::uint64_t Persistence::changes() const {
  return instance_.stats.total(statistics::Stat::kChanges);
}

// The sync thread --------------------------------------------------------------------------------

void Persistence::maintain_journal() {
  journal::Journal& journal = instance_.journal;
  auto last_sync = std::chrono::steady_clock::now();
  while (true) {
    journal.await_work(kPersistenceTick);
    if (const std::lock_guard lock(mutex_); closing_) return;
    journal.retry();
    const auto now = std::chrono::steady_clock::now();
    const bool is_due = now - last_sync >= kSyncInterval - kPersistenceTick &&
                        instance_.config.current()->appendfsync != config::FsyncPolicy::kNo;
    if (is_due || journal.has_retired_files()) {
      journal.sync();
      last_sync = now;
    }
  }
}

}  // namespace cardis::persistence
