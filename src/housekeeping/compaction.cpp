#include "cardis/housekeeping/compaction.h"

#include <algorithm>

#include "cardis/base/block_pool.h"
#include "cardis/rdb/kinds.h"
#include "housekeeping/unless_busy.h"

namespace cardis::housekeeping {
namespace {

/// Work is counted in keys visited. Moving this many bytes costs about as much as one.
constexpr std::size_t kBytesPerVisit = 512;
constexpr std::size_t kVisitsPerStep = 512;
constexpr std::size_t kStepsPerBurst = 48;

/// A pass visits every key, so it must stand to free a share of all memory.
constexpr std::size_t kSmallestGain = 512 * 1024;
constexpr std::size_t kSmallestShare = 32;

}  // namespace

bool Compaction::step() {
  if (steps_ == 0 && !pass_is_due()) return false;
  const store::Keyspace& keyspace = workspace_.instance.keyspace;
  for (std::size_t work = 0; work < kVisitsPerStep && db_ < keyspace.database_count();) {
    if (keyspace.is_used(db_)) work += compact_some();
    if (cursor_ == 0) ++db_;
  }
  if (db_ < keyspace.database_count()) return ++steps_ % kStepsPerBurst != 0;

  // After a pass that did move much, the slack may be new.
  lasting_slack_ = bytes_moved_ < kSmallestGain ? block_pool_slack() : 0;
  db_ = 0;
  steps_ = bytes_moved_ = 0;
  return false;
}

/// Returns the work done.
std::size_t Compaction::compact_some() {
  store::Transactor& txn = workspace_.txn;
  std::size_t visits = 0;
  std::size_t bytes = 0;
  const auto move = [&](types::Value& value) {
    ++visits;
    const auto compact = rdb::upkeep_of(value.kind()).compact;
    return compact != nullptr ? compact(value) : 0;
  };
  txn.select(db_);
  const auto busy = unless_busy(txn, [&] { cursor_ = txn.compact(cursor_, move, bytes); });
  if (busy) cursor_ = store::cursor_after(*busy);
  bytes_moved_ += bytes;
  return (busy ? kVisitsPerStep : visits) + bytes / kBytesPerVisit;
}

bool Compaction::pass_is_due() {
  const std::size_t slack = block_pool_slack();
  lasting_slack_ = std::min(lasting_slack_, slack);
  const std::size_t share = workspace_.instance.keyspace.memory_usage() / kSmallestShare;
  return slack - lasting_slack_ > std::max(kSmallestGain, share);
}

}  // namespace cardis::housekeeping
