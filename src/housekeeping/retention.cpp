#include "cardis/housekeeping/retention.h"

#include <string>
#include <vector>

#include "cardis/rdb/kinds.h"
#include "housekeeping/unless_busy.h"

namespace cardis::housekeeping {

bool Retention::step() {
  constexpr std::size_t kKeysPerStep = 1000;
  constexpr Millis kPauseWhenIdle = 500;
  const engine::Instance& instance = workspace_.instance;
  instance.clock.watch();  // on a replica too, which may be promoted
  workspace_.tell_time();
  if (instance.is_replica || std::abs(workspace_.now - idle_since_) < kPauseWhenIdle) return false;

  const int databases = instance.keyspace.database_count();
  for (int tried = 0; cursor_ == 0 && tried < databases; ++tried) {
    db_ = (db_ + 1) % databases;
    if (instance.keyspace.is_used(db_)) break;
  }
  store::Transactor& txn = workspace_.txn;
  std::vector<std::string> due;
  const auto busy = unless_busy(txn, [&] {
    txn.begin(workspace_.now);
    txn.select(db_);
    cursor_ = txn.scan(cursor_, kKeysPerStep, [&](const store::Entry& entry) {
      if (trim_point(&entry)) due.emplace_back(entry.key());
    });
  });
  if (busy) cursor_ = store::cursor_after(*busy);

  bool has_work = !due.empty();
  for (const std::string& key : due) {
    has_work = has_work && workspace_.log_has_room(key.size());
    if (has_work) unless_busy(txn, [&] { trim(key); });
  }
  if (!has_work) idle_since_ = workspace_.now;
  return has_work;
}

std::optional<Millis> Retention::trim_point(const store::Entry* entry) const {
  const auto find = entry != nullptr ? rdb::upkeep_of(entry->value().kind()).trim_point : nullptr;
  if (find == nullptr) return std::nullopt;
  return find(entry->value(), workspace_.instance.clock, workspace_.now);
}

void Retention::trim(std::string_view key) {
  store::Transactor& txn = workspace_.txn;
  txn.declare(key);
  txn.begin(workspace_.now, store::Mode::kNeverExpire);  // so that looking removes no expired key
  const store::Entry* entry = txn.peek(key);
  const std::optional<Millis> until = trim_point(entry);
  if (workspace_.instance.is_replica || !until) return;
  types::Value& value = txn.edit(*entry);
  auto [removed, command] = rdb::upkeep_of(value.kind()).trim(value, key, *until);
  txn.dispose(std::move(removed));
  workspace_.substitute(std::vector<std::string_view>(std::from_range, command));
  workspace_.record(db_);
  workspace_.append_records();
}

}  // namespace cardis::housekeeping
