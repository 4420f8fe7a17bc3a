#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "cardis/base/adaptive_mutex.h"
#include "cardis/base/reclaimer.h"
#include "cardis/store/key.h"
#include "cardis/store/table.h"
#include "cardis/store/watcher.h"

namespace cardis::store {

class Snapshot;

/// One table per stripe.
using Database = std::vector<Table>;

/// All the data, shared by all threads and reached through a Transaction or a Snapshot. The public
/// methods here take no lock, so while others write their figures are approximate.
class Keyspace {
 public:
  explicit Keyspace(int database_count);

  int database_count() const { return static_cast<int>(tables_.size() / kStripeCount); }

  /// False only if the database has never held a key.
  bool is_used(int db) const {
    return ((used_databases_.load(std::memory_order_relaxed) >> (db % 64)) & 1) != 0;
  }

  struct Counts {
    std::size_t keys = 0;
    std::size_t keys_with_deadline = 0;
  };
  /// Includes expired keys that have not been removed yet.
  Counts count(int db) const;

  /// Heap bytes of keys, values and tables.
  std::size_t memory_usage() const;

  /// Bytes that writers have put aside for the running snapshot, and that it has yet to take.
  std::size_t snapshot_backlog() const { return snapshot_backlog_.load(std::memory_order_relaxed); }
  /// Writers should wait while the backlog is above this. If the snapshot is stalled too, they go
  /// on, and it is abandoned.
  std::size_t most_snapshot_backlog() const {
    return std::max(std::size_t{64} << 20, memory_usage() / 4);
  }
  /// Whether the running snapshot's reader has taken nothing for a good while.
  bool snapshot_is_stalled() const {
    return std::chrono::steady_clock::now() - snapshot_moved_at_.load() > stall_time;
  }
  std::chrono::milliseconds stall_time{2000};

  /// Frees the large values and the flushed databases.
  Reclaimer& reclaimer() { return reclaimer_; }

 private:
  friend class Prefetcher;
  friend class Snapshot;
  friend class StripeLocks;
  friend class Transaction;
  friend class Transactor;

  struct alignas(32) Stripe {
    AdaptiveMutex mutex;
    /// The log position of the last write made under this lock.
    std::uint64_t stamp = 0;
    /// Null while nobody watches a key here.
    std::unique_ptr<WatchIndex> watches;
  };

  void mark_used(int db) {
    if (!is_used(db)) used_databases_.fetch_or(std::uint64_t{1} << (db % 64));
  }
  Table& table(int db, std::size_t stripe) {
    return tables_[static_cast<std::size_t>(db) * kStripeCount + stripe];
  }

  std::vector<Stripe> stripes_;
  /// Database after database.
  std::vector<Table> tables_;

  // Written with every stripe locked, so any one lock is enough to read them.
  Snapshot* snapshot_ = nullptr;
  Epoch epoch_ = Epoch::kNone;

  /// Bit (db % 64) is set once that database has held a key, so that walks can skip the others.
  std::atomic<std::uint64_t> used_databases_ = 0;
  alignas(64) std::atomic<std::ptrdiff_t> memory_ = 0;
  alignas(64) std::atomic<std::size_t> snapshot_backlog_ = 0;
  std::atomic<std::chrono::steady_clock::time_point> snapshot_moved_at_;
  Reclaimer reclaimer_;
};

}  // namespace cardis::store
