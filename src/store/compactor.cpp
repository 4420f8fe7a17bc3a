#include "cardis/store/compactor.h"

#include <algorithm>

#include "cardis/base/block_pool.h"

namespace cardis::store {
namespace {

/// Work is counted in keys visited. Moving this many bytes costs about as much as one.
constexpr std::size_t kBytesPerVisit = 512;
constexpr std::size_t kVisitsPerStep = 512;
constexpr std::size_t kStepsPerBurst = 48;
constexpr std::size_t kSlotsPerLock = 64;

/// A pass visits every key, so it must stand to free a share of all memory.
constexpr std::size_t kSmallestGain = 512 * 1024;
constexpr std::size_t kSmallestShare = 32;

}  // namespace

bool Compactor::step() {
  if (steps_ == 0 && !pass_is_due()) return false;
  for (std::size_t work = 0; work < kVisitsPerStep && table_ < keyspace_.tables_.size();) {
    Table& table = keyspace_.tables_[table_];
    if (table.size() == 0) {
      position_ = Table::kEnd;
    } else {
      locks_.visit(table_ % kStripeCount, [&] { work += compact_some(table); });
    }
    if (position_ != Table::kEnd) continue;
    position_ = 0;
    ++table_;
  }
  if (table_ < keyspace_.tables_.size()) return ++steps_ % kStepsPerBurst != 0;

  // After a pass that did move much, the slack may be new.
  lasting_slack_ = bytes_moved_ < kSmallestGain ? block_pool_slack() : 0;
  table_ = steps_ = bytes_moved_ = 0;
  return false;
}

/// Returns the work done. No byte of a value changes, so snapshots, watchers and the log need not
/// know.
std::size_t Compactor::compact_some(Table& table) {
  std::size_t bytes = position_ == 0 ? table.compact() : 0;
  std::size_t visits = 0;
  position_ = table.scan(position_, kSlotsPerLock, [&](Entry& entry) {
    ++visits;
    if (auto* string = entry.value_.as<types::String>()) bytes += string->compact();
  });
  bytes_moved_ += bytes;
  return visits + bytes / kBytesPerVisit;
}

bool Compactor::pass_is_due() {
  const std::size_t slack = block_pool_slack();
  lasting_slack_ = std::min(lasting_slack_, slack);
  const std::size_t share = keyspace_.memory_usage() / kSmallestShare;
  return slack - lasting_slack_ > std::max(kSmallestGain, share);
}

}  // namespace cardis::store
