#include "cardis/store/prefetcher.h"

namespace cardis::store {

void Prefetcher::fetch(int db, std::span<const Key> keys,
                       FunctionRef<void(std::size_t, const types::Value&)> fetch_value) {
  struct Target {
    std::size_t index;
    const Entry* entry;
  };
  std::array<Target, kMostKeys> storage;
  std::size_t locked = 0;

  for (const Key& key : keys) fetch_stripe(db, key);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (keyspace_.stripes_[keys[i].stripe].mutex.try_lock()) storage[locked++].index = i;
  }
  const std::span targets(storage.data(), locked);

  for (const Target& target : targets) fetch_slot(db, keys[target.index]);
  for (Target& target : targets) {
    const Key& key = keys[target.index];
    target.entry = keyspace_.table(db, key.stripe).guess(key.position);
    if (target.entry == nullptr) continue;
    const auto* bytes = reinterpret_cast<const char*>(target.entry);
    __builtin_prefetch(bytes);
    __builtin_prefetch(bytes + sizeof(Entry) + key.name.size() - 1);
  }
  for (const Target& target : targets) {
    if (target.entry == nullptr) continue;
    if (const types::Object* object = target.entry->value().object()) __builtin_prefetch(object);
  }
  for (const Target& target : targets) {
    if (target.entry != nullptr) fetch_value(target.index, target.entry->value());
  }
  for (const Target& target : targets) keyspace_.stripes_[keys[target.index].stripe].mutex.unlock();
}

}  // namespace cardis::store
