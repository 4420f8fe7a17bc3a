#include "cardis/engine/workspace.h"

#include <utility>

namespace cardis::engine {

Workspace::Workspace(Instance& server, store::Keyspace& keyspace,
                     std::shared_ptr<statistics::Tally> own_tally)
    : instance(server),
      tally(own_tally ? std::move(own_tally) : server.stats.borrow()),
      settings(server.config),
      txn(keyspace) {}

bool Workspace::reserve(std::size_t bytes) {
  txn.release();
  journal::Journal& journal = instance.journal;
  const std::optional<bool> admitted =
      txn.locks().is_impatient() ? journal.try_admit(bytes) : journal.admit(bytes);
  tell_time();
  log_was_busy_ = !admitted.has_value();
  return admitted.value_or(false);
}

void Workspace::substitute(resp::Args command) {
  if (!logging()) return;
  resp::append_command(substitutes_, command);
  ++substitute_count_;
}

void Workspace::record_substitutes(int db) {
  constexpr std::size_t kBytesKept = 64 * 1024;
  records_.add(db, substitutes_.view(), std::exchange(substitute_count_, 0));
  substitutes_.clear();
  substitutes_.release_above(kBytesKept);
}

void Workspace::record_expiries() {
  auto& expired = txn.effects().expired;
  (*tally)[Stat::kExpiredKeys] += expired.size();
  (*tally)[Stat::kChanges] += expired.size();
  if (logging()) {
    for (const store::QualifiedKey& key : expired) records_.add_deletion(key.db, key.name);
  }
  expired.clear();
}

}  // namespace cardis::engine
