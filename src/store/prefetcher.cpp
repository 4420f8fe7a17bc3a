#include "cardis/store/prefetcher.h"

#include "cardis/base/prefetch.h"

namespace cardis::store {
namespace {

/// Once one request has touched a smaller value, those after it find it in the cache.
constexpr std::size_t kLargeValue = 512 * 1024;

/// A run of requests for one key, whose stripe is locked.
struct Target {
  std::size_t first;
  std::size_t count;
  const Entry* entry;
};

bool look_alike(const Key& a, const Key& b) {
  return a.stripe == b.stripe && a.position == b.position;
}

}  // namespace

void Prefetcher::fetch(int db, std::span<const Key> keys,
                       FunctionRef<void(std::size_t, const types::Value&)> fetch_value) {
  for (const Key& key : keys) fetch_stripe(db, key);

  std::array<Target, kMostKeys> storage;
  std::size_t locked = 0;
  for (std::size_t first = 0, end = 1; first < keys.size(); first = end++) {
    while (end < keys.size() && look_alike(keys[end], keys[first])) ++end;
    const Key& key = keys[first];
    if (!keyspace_.stripes_[key.stripe].mutex.try_lock()) continue;
    fetch_slot(db, key);
    storage[locked++] = {first, end - first, nullptr};
  }
  const std::span targets(storage.data(), locked);

  for (Target& target : targets) {
    const Key& key = keys[target.first];
    target.entry = keyspace_.table(db, key.stripe).guess(key.position);
    if (target.entry == nullptr) continue;
    const auto* bytes = reinterpret_cast<const char*>(target.entry);
    prefetch_line(bytes);
    prefetch_line(bytes + sizeof(Entry) + key.name.size() - 1);
  }
  for (const Target& target : targets) {
    if (target.entry == nullptr) continue;
    if (const types::Object* object = target.entry->value().object()) prefetch_line(object);
  }
  for (const Target& target : targets) {
    if (target.entry == nullptr) continue;
    const types::Value& value = target.entry->value();
    fetch_value(target.first, value);
    if (target.count == 1 || value.memory_usage() < kLargeValue) continue;
    for (std::size_t i = 1; i < target.count; ++i) fetch_value(target.first + i, value);
  }
  for (const Target& target : targets) keyspace_.stripes_[keys[target.first].stripe].mutex.unlock();
}

}  // namespace cardis::store
