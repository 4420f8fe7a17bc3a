#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "cardis/base/function_ref.h"
#include "cardis/base/prefetch.h"
#include "cardis/store/keyspace.h"

namespace cardis::store {

/// Pulls the keys of a pipeline into the CPU's cache together, so that their misses overlap.
class Prefetcher {
 public:
  static constexpr std::size_t kMostKeys = 64;

  explicit Prefetcher(Keyspace& keyspace) : keyspace_(keyspace) {}

  /// Fetches slots, then entries, then calls `fetch_value` with the index of each key that seems to
  /// exist, under its lock. It never waits: keys in stripes that are locked are passed over.
  void fetch(int db, std::span<const Key> keys,
             FunctionRef<void(std::size_t index, const types::Value& value)> fetch_value);

  // The three steps, for a caller with a pipeline of its own. The last two need the key's lock.
  void fetch_stripe(int db, const Key& key) {
    prefetch_line(&keyspace_.stripes_[key.stripe]);
    prefetch_line(&keyspace_.table(db, key.stripe));
  }
  void fetch_slot(int db, const Key& key) {
    keyspace_.table(db, key.stripe).prefetch_slot(key.position);
  }

  void fetch_entry(int db, const Key& key) {
    prefetch_line(keyspace_.table(db, key.stripe).guess(key.position));
  }

 private:
  Keyspace& keyspace_;
};

}  // namespace cardis::store
