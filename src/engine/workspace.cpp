#include "cardis/engine/workspace.h"

#include <utility>

namespace cardis::engine {

Workspace::Workspace(Instance& server, std::shared_ptr<statistics::Tally> own_tally)
    : instance(server),
      tally(own_tally ? std::move(own_tally) : server.stats.borrow()),
      settings(server.config),
      txn(server.keyspace) {}

bool Workspace::reserve(std::size_t bytes) {
  txn.release();
  const bool admitted = instance.journal.admit(bytes);
  tell_time();
  return admitted;
}

void Workspace::substitute(resp::Args command) {
  if (!instance.journal.recording()) return;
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
  if (instance.journal.recording()) {
    for (const store::QualifiedKey& key : expired) records_.add_deletion(key.db, key.name);
  }
  expired.clear();
}

}  // namespace cardis::engine
