#include "cardis/housekeeping/eviction.h"

#include <array>

#include "cardis/base/random.h"
#include "cardis/rdb/kinds.h"
#include "housekeeping/unless_busy.h"

namespace cardis::housekeeping {
namespace {

using enum config::EvictionPolicy;

/// Eviction pauses after this many keys, so that lowering maxmemory a long way stalls no write.
/// It must also have freed what the write brings, or large writes would outrun it.
constexpr int kEvictionsAtOnce = 64;

bool spares_persistent_keys(config::EvictionPolicy policy) {
  return policy == kVolatileLru || policy == kVolatileRandom || policy == kVolatileTtl;
}

/// The key with the highest score goes first.
Millis eviction_score(config::EvictionPolicy policy, const store::Entry& entry, Millis now) {
  if (policy == kVolatileTtl) return -entry.deadline();
  return policy == kAllKeysLru || policy == kVolatileLru ? entry.idle_time(now) : 0;
}

constexpr auto may_evict = [](const store::Entry& entry) {
  return rdb::upkeep_of(entry.value().kind()).may_evict;
};

}  // namespace

bool Eviction::step() {
  try {
    return evict(0) == Outcome::kUnfinished;
  } catch (const store::Busy&) {
    return false;
  }
}

Eviction::Outcome Eviction::evict(std::size_t incoming_bytes) {
  const std::size_t limit = workspace_.settings.refresh().maxmemory;
  if (limit == 0) return Outcome::kDone;
  workspace_.tell_time();
  std::size_t freed = 0;
  for (int evicted = 0; workspace_.txn.memory_exceeds(limit); ++evicted) {
    if (evicted >= kEvictionsAtOnce && freed >= 2 * incoming_bytes) return Outcome::kUnfinished;
    const auto victim = choose_victim();
    if (!victim || workspace_.instance.is_replica) return Outcome::kImpossible;
    if (!workspace_.log_has_room(1)) {
      if (workspace_.log_was_busy()) throw store::Busy();
      return Outcome::kImpossible;
    }
    unless_busy(workspace_.txn, [&] { freed += remove(*victim); });
  }
  return Outcome::kDone;
}

/// The key that the policy likes least among `maxmemory-samples` random ones.
std::optional<store::QualifiedKey> Eviction::choose_victim() {
  const config::EvictionPolicy policy = workspace_.settings->maxmemory_policy;
  if (policy == kNoEviction) return std::nullopt;
  std::optional<store::QualifiedKey> victim;
  Millis highest_score = 0;
  std::int64_t wanted = workspace_.settings->maxmemory_samples;
  const auto consider = [&](int db, const store::Entry& entry) {
    --wanted;
    const Millis score = eviction_score(policy, entry, workspace_.now);
    if (victim && score <= highest_score) return;
    victim = {db, std::string(entry.key())};
    highest_score = score;
  };
  store::Transactor& txn = workspace_.txn;
  const std::size_t first = random_below(store::kStripeCount);
  const auto sample = [&](std::size_t stripe) {
    txn.sample(stripe, spares_persistent_keys(policy), may_evict, consider);
  };
  bool met_busy = false;
  for (std::size_t step = 0; step < store::kStripeCount && wanted > 0; ++step) {
    if (unless_busy(txn, [&] { sample((first + step) % store::kStripeCount); })) met_busy = true;
  }
  // The write must not be refused for want of a victim while one may be behind a lock.
  if (!victim && met_busy) throw store::Busy();
  return victim;
}

/// Returns the bytes freed.
std::size_t Eviction::remove(const store::QualifiedKey& victim) {
  store::Transactor& txn = workspace_.txn;
  txn.declare(victim.name);
  txn.begin(workspace_.now,
            store::Mode::kNeverExpire);  // so that an expired victim goes the same way
  txn.select(victim.db);
  const store::Entry* entry = txn.peek(victim.name);
  if (entry == nullptr || !may_evict(*entry) || workspace_.instance.is_replica) return 0;
  const std::size_t freed = entry->memory_usage();
  txn.erase(*entry);
  (*workspace_.tally)[statistics::Stat::kEvictedKeys] += 1;
  workspace_.substitute(std::to_array<std::string_view>({"DEL", victim.name}));
  workspace_.record(victim.db);
  workspace_.append_records();
  return freed;
}

}  // namespace cardis::housekeeping
