#pragma once

#include <memory>
#include <string_view>

#include "cardis/engine/instance.h"
#include "cardis/journal/records.h"
#include "cardis/store/transactor.h"

namespace cardis::engine {

using statistics::CommandStat;
using statistics::Stat;

/// What one thread needs to work on an instance's data, and the one place where the effects of that
/// work become log records and statistics.
///
/// A piece of work is: lock, change keys, record(), and append_records() before the locks go.
class Workspace {
 public:
  /// Counts in the server's statistics, unless it is given a tally of its own.
  explicit Workspace(Instance& server, std::shared_ptr<statistics::Tally> own_tally = nullptr);

  /// Reads the clock into `now`.
  void tell_time() { now = instance.clock.now(); }

  /// Reserves disk space for a record, first letting go of any lock if that takes I/O.
  bool log_has_room(std::size_t bytes) {
    return instance.journal.has_room(bytes) || reserve(bytes);
  }

  /// Has the next record() log this command instead. Several calls log several commands.
  void substitute(resp::Args command);
  /// Accounts for all that `txn` has done since the last call. If that changed a key, `wire` is the
  /// command that repeats the change in `db`.
  void record(int db, std::string_view wire = {}) {
    store::Effects& effects = txn.effects();
    txn.settle();
    // The command found these keys missing, so on replay they must be gone before it runs.
    if (!effects.expired.empty()) record_expiries();
    if (substitute_count_ > 0) {
      record_substitutes(db);
    } else if (effects.changes > 0 && instance.journal.recording()) {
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
  bool reserve(std::size_t bytes);
  void record_expiries();
  void record_substitutes(int db);

  journal::Records records_;
  Buffer substitutes_;
  std::size_t substitute_count_ = 0;
};

}  // namespace cardis::engine
