#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "cardis/engine/call.h"
#include "cardis/engine/instance.h"
#include "cardis/engine/lookahead.h"
#include "cardis/engine/records.h"
#include "cardis/engine/session.h"
#include "cardis/store/transaction.h"

namespace cardis::engine {

/// Runs commands for the sessions of one thread: clients, log replay and replication alike. It
/// checks each request, locks its keys, calls its handler and appends its changes to the journal.
/// It holds no lock between calls, and never commits: before sending a session's replies, the
/// caller must see the journal committed up to Session::observed.
class Executor {
 public:
  explicit Executor(Instance& instance);
  /// For observers. It counts in `unreported` instead of the server's statistics, and the keys that
  /// it reads do not count as used.
  Executor(Instance& instance, Counters& unreported);
  Executor(const Executor&) = delete;
  ~Executor();

  /// Runs requests in order and returns how many. It stops early when the session is no longer
  /// running, or holds more than `reply_budget` bytes of replies.
  std::size_t execute(Session& session, std::span<const resp::Request> requests,
                      std::size_t reply_budget = SIZE_MAX);
  /// Runs one command that did not come over the wire.
  void execute(Session& session, Args args);

  /// Leaves MULTI and drops the session's watches.
  void reset(Session& session);
  /// For EXEC's handler: runs the queued commands, which write one reply each. They may
  /// replace the settings that the handler was given.
  void run_queue(Session& session);

  // Each removes keys for a fraction of a millisecond, and returns whether there is more to do.
  bool expire_some();
  bool evict_some();
  /// The same for the expired buckets of counters, which writes free too but idle counters keep.
  bool trim_some();

  /// The current settings; the reference lasts until the next call of any method.
  const config::Settings& settings() {
    if (instance_.config.version() != settings_version_) [[unlikely]] {
      refresh_settings();
    }
    return *settings_;
  }
  Counters& counters() { return counters_; }
  /// Writes an error reply and counts it.
  void reply_error(Session& session, std::string_view message);

 private:
  friend class Call;

  void refresh_settings();
  void dispatch(Session& session, const Plan& plan, const resp::Request& request);
  void dispatch_unanswered(Session& session, const Plan& plan, const resp::Request& request);
  void refuse(Session& session, const Command* command, std::string_view message);
  void enqueue(Session& session, const Plan& plan, const resp::Request& request);
  void run(Session& session, const Plan& plan, const resp::Request& request, store::Mode mode);
  void lock_keys(const Session& session, const Plan& plan, Args args, Flags flags,
                 store::Mode mode);
  void declare_keys(const Plan& plan, Args args);
  void declare_queued_keys(const Session& session);
  bool may_write(const Session& session) const;
  std::string reason_not_to_write(const Session& session) const;
  void invoke(Session& session, const Command& command, const resp::Request& request);
  void invoke_handler(Session& session, const Command& command, Args args);
  void invoke_timed(Session& session, const Command& command, Args args,
                    std::uint64_t calls_represented);
  void fail(Session& session, const Command& command, std::size_t reply_start,
            std::string_view message);
  void record_effects(int db, const Command& command, std::string_view wire);
  void record_expiries();
  void trim_counter(std::string_view key);
  void append_records() {
    if (!records_.empty()) txn_.locks().stamp(records_.move_to(instance_.journal));
  }

  /// Reserves disk space for a record, first letting go of any lock if that takes I/O.
  bool log_has_room(std::size_t bytes) {
    if (instance_.journal.has_room(bytes)) return true;
    txn_.release();
    return instance_.journal.admit(bytes);
  }

  enum class Eviction : std::uint8_t { kDone, kUnfinished, kImpossible };
  Eviction evict(std::size_t incoming_bytes);
  bool memory_has_room(std::size_t bytes) {
    return settings_->maxmemory == 0 || evict(bytes) != Eviction::kImpossible;
  }

  Instance& instance_;
  Counters& counters_;
  const bool reported_ = true;
  std::shared_ptr<const config::Settings> settings_;
  std::uint64_t settings_version_ = 0;

  store::Transaction txn_;
  Lookahead lookahead_;
  /// Read once per batch, and again after any command that took long.
  Millis now_ = 0;

  Records records_;
  /// What the running command passed to Call::log_as().
  Buffer substitutes_;
  std::size_t substitute_count_ = 0;

  std::size_t next_swept_stripe_ = 0;
  /// Where trim_some() goes on, and when it last found nothing to do.
  int trim_db_ = 0;
  std::uint64_t trim_cursor_ = 0;
  Millis trim_idle_since_ = 0;
};

}  // namespace cardis::engine
