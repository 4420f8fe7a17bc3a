#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string_view>

#include "cardis/engine/instance.h"
#include "cardis/journal/records.h"
#include "cardis/store/transactor.h"

namespace cardis::engine {

using statistics::CommandStat;
using statistics::Stat;

/// A rough time that a command will take.
using Work = std::chrono::nanoseconds;

/// Thrown by a command that would hold up its event loop. It starts over on a worker.
struct TooLong : std::exception {};

/// What one thread needs to work on an instance's data, and the one place where the effects of that
/// work become log records and statistics.
///
/// A piece of work is: lock, change keys, record(), and append_records() before the locks go.
class Workspace {
 public:
  /// Counts in the server's statistics, unless it is given a tally of its own.
  explicit Workspace(Instance& server, std::shared_ptr<statistics::Tally> own_tally = nullptr)
      : Workspace(server, server.keyspace, std::move(own_tally)) {}
  /// For work on a keyspace other than the server's. See prepare_for_log().
  Workspace(Instance& server, store::Keyspace& keyspace,
            std::shared_ptr<statistics::Tally> own_tally);

  /// Reads the clock into `now`.
  void tell_time() { now = instance.clock.now(); }

  /// Lets the next request spend this much, until it changes something.
  void limit_work(Work budget) { work_left_ = budget; }
  /// Whether the request has a limit, and could start over as if it had never run.
  bool may_start_over() { return work_left_ < kUnlimited / 2 && txn.effects().changes == 0; }
  /// Throws TooLong if that is more than the request has left, and it may start over.
  void expect_work(Work work) {
    work_left_ -= std::min(work, kMostWorkAtOnce);
    if (work_left_ < Work::zero() && may_start_over()) [[unlikely]] {
      throw TooLong();
    }
  }
  static constexpr Work kUnlimited = Work::max();

  /// Whether changes are being logged.
  bool logging() const { return prepares_log_.value_or(instance.journal.recording()); }
  /// Makes records, or none, whatever the journal wants at the time.
  void prepare_for_log(bool on) { prepares_log_ = on; }
  journal::Records take_records() { return std::exchange(records_, {}); }

  /// Reserves disk space for a record, first letting go of any lock if that takes I/O. If an
  /// impatient thread finds the log busy, it returns false and log_was_busy() turns true.
  bool log_has_room(std::size_t bytes) {
    return instance.journal.has_room(bytes) || reserve(bytes);
  }

  bool log_was_busy() const { return log_was_busy_; }

  /// Has the next record() log this command instead. Several calls log several commands.
  void substitute(resp::Args command);
  void drop_substitutes() {
    substitutes_.clear();
    substitute_count_ = 0;
  }
  /// Accounts for all that `txn` has done since the last call. If that changed a key, `wire` is the
  /// command that repeats the change in `db`.
  void record(int db, std::string_view wire = {}) {
    store::Effects& effects = txn.effects();
    txn.settle();
    // The command found these keys missing, so on replay they must be gone before it runs.
    if (!effects.expired.empty()) record_expiries();
    if (effects.changes > 0) work_left_ = kUnlimited;
    if (substitute_count_ > 0) {
      record_substitutes(db);
    } else if (effects.changes > 0 && logging()) {
      records_.add(db, wire);
    }
    (*tally)[Stat::kChanges] += effects.changes;
    effects.changes = effects.hits = effects.misses = 0;
  }
  /// Hands what was recorded to the journal, as one transaction.
  void append_records() {
    if (!records_.empty()) txn.locks().stamp(records_.move_to(instance.journal));
  }

  Instance& instance;
  const std::shared_ptr<statistics::Tally> tally;
  config::CachedSettings settings;
  /// The time that the next transaction gets. Whatever may have taken long calls tell_time().
  Millis now = 0;
  store::Transactor txn;

 private:
  /// Keeps an unlimited budget from ever running out.
  static constexpr Work kMostWorkAtOnce = std::chrono::seconds(1);

  bool reserve(std::size_t bytes);
  void record_expiries();
  void record_substitutes(int db);

  Work work_left_ = kUnlimited;
  std::optional<bool> prepares_log_;
  bool log_was_busy_ = false;
  journal::Records records_;
  Buffer substitutes_;
  std::size_t substitute_count_ = 0;
};

}  // namespace cardis::engine
