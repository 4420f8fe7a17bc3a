// Transaction: WATCH.

#include <algorithm>
#include <utility>

#include "cardis/store/transaction.h"

namespace cardis::store {

void Transaction::watch(Watcher& watcher, std::string_view name) {
  const bool exists = lookup(name) != nullptr;
  auto& index = keyspace_.stripes_[hash(name).stripe].watches;
  if (!index) index = std::make_unique<WatchIndex>();

  for (auto [it, end] = index->equal_range(name); it != end; ++it) {
    if (it->second->watcher == &watcher && it->second->db == db_) return;
  }
  watcher.watches_.push_back({&watcher, db_, std::string(name), exists});
  const Watcher::Watch& watch = watcher.watches_.back();
  index->emplace(watch.key, &watch);
}

bool Transaction::disturbed(const Watcher& watcher) {
  const int selected = db_;
  bool vanished = false;
  for (const Watcher::Watch& watch : watcher.watches_) {
    db_ = watch.db;
    if (watch.existed && peek(watch.key) == nullptr) vanished = true;
  }
  db_ = selected;
  return vanished || watcher.disturbed_;
}

void Transaction::unwatch(Watcher& watcher) {
  if (watcher.watches_.empty()) return;
  // One at a time, so that a busy stripe leaves the rest for another call.
  for (; !watcher.watches_.empty(); watcher.watches_.pop_front()) {
    const Watcher::Watch& watch = watcher.watches_.front();
    const std::size_t stripe = Key(watch.key).stripe;
    locks_.visit(stripe, [&] {
      auto& index = keyspace_.stripes_[stripe].watches;
      const auto [first, last] = index->equal_range(watch.key);
      index->erase(std::find_if(first, last, [&](auto& item) { return item.second == &watch; }));
      if (index->empty()) index.reset();
    });
  }
  watcher.disturbed_ = false;
  declared_ = {};
}

void Transaction::disturb_watchers(const Key& key) {
  const WatchIndex& index = *keyspace_.stripes_[key.stripe].watches;
  for (auto [it, end] = index.equal_range(key.name); it != end; ++it) {
    if (it->second->db == db_) it->second->watcher->disturbed_ = true;
  }
}

void Transaction::disturb_all_watchers(int db) {
  for (std::size_t stripe = 0; stripe < kStripeCount; ++stripe) {
    const auto& index = keyspace_.stripes_[stripe].watches;
    if (!index) continue;
    for (const auto& [name, watch] : *index) {
      if (watch->db == db && keyspace_.table(db, stripe).find(Key(name)) != nullptr) {
        watch->watcher->disturbed_ = true;
      }
    }
  }
}

}  // namespace cardis::store
