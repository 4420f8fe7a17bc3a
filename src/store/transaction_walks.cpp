// Transaction: work that spans the keyspace.

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "cardis/base/random.h"
#include "cardis/store/snapshot.h"
#include "cardis/store/transaction.h"

namespace cardis::store {
namespace {

using config::EvictionPolicy;

/// A cursor is a stripe and a position in it: 43 bits, which even JavaScript's numbers hold.
constexpr std::uint64_t kCursorEnd = kStripeCount * Table::kEnd;

bool spares_persistent_keys(EvictionPolicy policy) {
  return policy == EvictionPolicy::kVolatileLru || policy == EvictionPolicy::kVolatileRandom ||
         policy == EvictionPolicy::kVolatileTtl;
}

/// The key with the highest score goes first.
Millis eviction_score(EvictionPolicy policy, const Entry& entry, Millis now) {
  if (policy == EvictionPolicy::kVolatileTtl) return -entry.deadline();
  if (policy == EvictionPolicy::kAllKeysLru || policy == EvictionPolicy::kVolatileLru) {
    return entry.idle_time(now);
  }
  return 0;
}

}  // namespace

std::uint64_t Transaction::scan(std::uint64_t cursor, std::size_t count,
                                FunctionRef<void(const Entry&)> visit) {
  std::size_t seen = 0;
  const auto visit_live = [&](const Entry& entry) {
    ++seen;
    if (mode_ == Mode::kReplay || !entry.expired(now_)) visit(entry);
  };
  while (cursor < kCursorEnd && seen < count) {
    const std::size_t stripe = cursor / Table::kEnd;
    locks_.visit(stripe, [&] {
      const Table& table = keyspace_.table(db_, stripe);
      cursor = stripe * Table::kEnd + table.scan(cursor % Table::kEnd, count - seen, visit_live);
    });
  }
  return cursor < kCursorEnd ? cursor : 0;
}

std::optional<std::string> Transaction::random_key() {
  // Choosing among several neighbours evens out the luck of keys that follow a long gap.
  constexpr std::size_t kCandidates = 16;
  std::optional<std::string> chosen;
  std::size_t candidates = 0;
  const auto consider = [&](const Entry& entry) {
    if (random_below(++candidates) == 0) chosen = entry.key();
  };
  std::uint64_t cursor = random_below(kCursorEnd);
  for (int ends_reached = 0; ends_reached < 2 && candidates < kCandidates;) {
    cursor = scan(cursor, kCandidates - candidates, consider);
    if (cursor == 0) ++ends_reached;
  }
  return chosen;
}

void Transaction::flush(int db) {
  if (!locks_.holds_all()) throw std::logic_error("a flush needs every stripe");
  settle();
  recent_.entry = nullptr;
  ++effects_.changes;
  if (!is_used(db) && keyspace_.snapshot_ == nullptr) return;

  disturb_all_watchers(db);
  auto old = std::make_shared<Database>(kStripeCount);
  for (std::size_t stripe = 0; stripe < kStripeCount; ++stripe) {
    Table& table = keyspace_.table(db, stripe);
    effects_.changes += table.size();
    unpublished_memory_ -= static_cast<std::ptrdiff_t>(table.memory_usage());
    table.swap((*old)[stripe]);
  }
  if (keyspace_.snapshot_ != nullptr) keyspace_.snapshot_->adopt(db, old);
  keyspace_.reclaimer_.discard(std::move(old));
}

void Transaction::reserve(std::size_t keys) {
  if (!locks_.holds_all()) throw std::logic_error("reserving needs every stripe");
  mark_used(db_);
  for (std::size_t stripe = 0; stripe < kStripeCount; ++stripe) {
    Table& table = keyspace_.table(db_, stripe);
    const std::size_t before = table.memory_usage();
    table.reserve(keys / kStripeCount);
    unpublished_memory_ += static_cast<std::ptrdiff_t>(table.memory_usage() - before);
  }
}

void Transaction::replace_all(Keyspace& loaded) {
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

bool Transaction::sweep_due(std::size_t stripe, Millis now) const {
  std::uint64_t used = keyspace_.used_databases_.load(std::memory_order_relaxed);
  for (; used != 0; used &= used - 1) {
    for (int db = std::countr_zero(used); db < keyspace_.database_count(); db += 64) {
      if (keyspace_.table(db, stripe).next_sweep() < now) return true;
    }
  }
  return false;
}

void Transaction::sweep(std::size_t stripe) {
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

std::optional<QualifiedKey> Transaction::choose_victim(EvictionPolicy policy, std::size_t samples,
                                                       Millis now) {
  if (policy == EvictionPolicy::kNoEviction) return std::nullopt;
  const bool volatile_only = spares_persistent_keys(policy);
  std::optional<QualifiedKey> victim;
  Millis highest_score = 0;

  const std::size_t first = random_below(kStripeCount);
  for (std::size_t step = 0, taken = 0; step < kStripeCount && taken < samples; ++step) {
    const std::size_t stripe = (first + step) % kStripeCount;
    for (int db = 0; db < keyspace_.database_count(); ++db) {
      if (!is_used(db)) continue;
      const Table& table = keyspace_.table(db, stripe);
      if ((volatile_only ? table.volatile_size() : table.size()) == 0) continue;
      locks_.visit(stripe, [&] {
        const Entry* entry = table.sample(volatile_only);
        if (entry == nullptr) return;
        ++taken;
        const Millis score = eviction_score(policy, *entry, now);
        if (victim && score <= highest_score) return;
        victim = {db, std::string(entry->key())};
        highest_score = score;
      });
    }
  }
  return victim;
}

}  // namespace cardis::store
