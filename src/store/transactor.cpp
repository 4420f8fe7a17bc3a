#include "cardis/store/transactor.h"

#include <bit>
#include <stdexcept>
#include <vector>

namespace cardis::store {

void Transactor::release() {
  settle();
  locks_.release();
  publish_memory();
  declared_ = {};
  recent_.entry = nullptr;
}

bool Transactor::memory_exceeds(std::size_t bytes) {
  publish_memory();
  return keyspace_.memory_usage() > bytes;
}

void Transactor::reserve(std::size_t keys) {
  if (!locks_.holds_all()) throw std::logic_error("reserving needs every stripe");
  keyspace_.mark_used(db_);
  for (std::size_t stripe = 0; stripe < kStripeCount; ++stripe) {
    Table& table = keyspace_.table(db_, stripe);
    const std::size_t before = table.memory_usage();
    table.reserve(keys / kStripeCount);
    unpublished_memory_ += static_cast<std::ptrdiff_t>(table.memory_usage() - before);
  }
}

void Transactor::replace_all(Keyspace& loaded) {
  if (loaded.epoch_ != Epoch::kNone) throw std::logic_error("loaded data has had a snapshot");
  for (int db = 0; db < keyspace_.database_count(); ++db) {
    flush(db);
    for (std::size_t stripe = 0; stripe < kStripeCount; ++stripe) {
      keyspace_.table(db, stripe).swap(loaded.table(db, stripe));
    }
    disturb_all_watchers(db);
  }
  keyspace_.used_databases_.fetch_or(loaded.used_databases_);
  unpublished_memory_ += loaded.memory_.exchange(0);
}

bool Transactor::sweep_due(std::size_t stripe, Millis now) const {
  std::uint64_t used = keyspace_.used_databases_.load(std::memory_order_relaxed);
  for (; used != 0; used &= used - 1) {
    for (int db = std::countr_zero(used); db < keyspace_.database_count(); db += 64) {
      if (keyspace_.table(db, stripe).next_sweep() < now) return true;
    }
  }
  return false;
}

void Transactor::sweep(std::size_t stripe) {
  std::vector<const Entry*> expired;
  for (int db = 0; db < keyspace_.database_count(); ++db) {
    Table& table = keyspace_.table(db, stripe);
    if (table.next_sweep() >= now_) continue;
    select(db);
    expired.clear();
    table.collect_expired(now_, expired);
    for (const Entry* entry : expired) expire(*entry);
  }
}

void Transactor::sample(std::size_t stripe, bool volatile_only,
                        FunctionRef<bool(const Entry&)> eligible,
                        FunctionRef<void(int db, const Entry&)> visit) {
  for (int db = 0; db < keyspace_.database_count(); ++db) {
    if (!keyspace_.is_used(db)) continue;
    const Table& table = keyspace_.table(db, stripe);
    if ((volatile_only ? table.volatile_size() : table.size()) == 0) continue;
    locks_.visit(stripe, [&] {
      if (const Entry* entry = table.sample(volatile_only, eligible)) visit(db, *entry);
    });
  }
}

std::uint64_t Transactor::compact(std::uint64_t cursor,
                                  FunctionRef<std::size_t(types::Value&)> move,
                                  std::size_t& bytes_moved) {
  constexpr std::size_t kSlotsPerLock = 64;
  const std::size_t stripe = cursor / Table::kEnd;
  Table& table = keyspace_.table(db_, stripe);
  if (table.size() == 0) return cursor_after(stripe);
  std::uint64_t position = cursor % Table::kEnd;
  locks_.visit(stripe, [&] {
    if (position == 0) bytes_moved += table.compact();
    position = table.scan(position, kSlotsPerLock, [&](Entry& entry) {
      if (entry.value_.has_other_owners()) return;
      entry.value_.unshare();
      bytes_moved += move(entry.value_);
    });
  });
  return (stripe * Table::kEnd + position) % kCursorEnd;
}

}  // namespace cardis::store
