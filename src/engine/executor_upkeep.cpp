// Executor: removing keys that no command asked to remove.

#include <chrono>

#include "cardis/engine/executor.h"

namespace cardis::engine {
namespace {

constexpr std::chrono::microseconds kExpirySlice{100};

/// Eviction pauses after this many keys, so that lowering maxmemory a long way stalls no write.
/// It must also have freed what the write brings, or large writes would outrun it.
constexpr int kEvictionsAtOnce = 64;

}  // namespace

bool Executor::expire_some() {
  const auto stop_at = std::chrono::steady_clock::now() + kExpirySlice;
  now_ = instance_.clock.now();
  while (next_swept_stripe_ < store::kStripeCount) {
    const auto stripe = static_cast<std::uint32_t>(next_swept_stripe_++);
    if (!txn_.sweep_due(stripe, now_)) continue;
    if (!log_has_room(1)) break;

    txn_.locks().declare(stripe);
    txn_.begin(now_);
    if (!instance_.is_replica) txn_.sweep(stripe);
    record_expiries();
    append_records();
    txn_.release();
    if (std::chrono::steady_clock::now() >= stop_at) return true;
  }
  next_swept_stripe_ = 0;
  return false;
}

bool Executor::evict_some() {
  now_ = instance_.clock.now();
  return settings().maxmemory != 0 && evict(0) == Eviction::kUnfinished;
}

Executor::Eviction Executor::evict(std::size_t incoming_bytes) {
  std::size_t freed = 0;
  const config::Settings& limits = *settings_;
  for (int evicted = 0; txn_.memory_exceeds(limits.maxmemory); ++evicted) {
    if (evicted >= kEvictionsAtOnce && freed >= 2 * incoming_bytes) return Eviction::kUnfinished;
    txn_.release();
    const auto victim = txn_.choose_victim(
        limits.maxmemory_policy, static_cast<std::size_t>(limits.maxmemory_samples), now_);
    if (!victim || instance_.is_replica || !log_has_room(1)) {
      return Eviction::kImpossible;
    }

    txn_.declare(victim->name);
    txn_.begin(now_, store::Mode::kReplay);  // so that an expired victim goes the same way
    txn_.select(victim->db);
    if (const store::Entry* entry = txn_.peek(victim->name); entry && !instance_.is_replica) {
      freed += entry->memory_usage();
      txn_.erase(*entry);
      counters_[Counter::kEvictedKeys] += 1;
      counters_[Counter::kChanges] += std::exchange(txn_.effects().changes, 0);
      if (instance_.journal.recording()) records_.add_deletion(victim->db, victim->name);
      append_records();
    }
    txn_.release();
  }
  return Eviction::kDone;
}

}  // namespace cardis::engine
