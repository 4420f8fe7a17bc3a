#include "cardis/engine/workers/pinned_keys.h"

#include <algorithm>
#include <tuple>

#include "cardis/store/prefetcher.h"

namespace cardis::engine {

PinnedKeys::PinnedKeys(store::Keyspace& keyspace, const LongRequest& request)
    : keyspace_(keyspace) {
  request.for_each_key([&](std::string_view name, KeyRole role) {
    const store::Key key(name);
    if (role == KeyRole::kRead) return pins_.push_back({request.db, key, false});
    // COPY and MOVE write to the same name in another database.
    for (int db = 0; db < keyspace.database_count(); ++db) pins_.push_back({db, key, true});
  });
  const auto place = [](const Pin& pin) { return std::tie(pin.key.stripe, pin.db, pin.key.name); };
  std::ranges::sort(pins_, {},
                    [&](const Pin& pin) { return std::pair(place(pin), !pin.may_change); });
  pins_.erase(std::ranges::unique(pins_, {}, place).begin(), pins_.end());
}

PinnedKeys::~PinnedKeys() {
  for (Pin& pin : pins_) {
    if (claimed_ && pin.value) pin.value->set_claimed(false);
  }
}

void PinnedKeys::declare(store::Transactor& live) const {
  for (const Pin& pin : pins_) live.declare(pin.key);
}

void PinnedKeys::pin(store::Transactor& live) {
  // Other clients wait meanwhile, so the cache misses are made to overlap.
  constexpr std::size_t kLead = 8;
  store::Prefetcher prefetcher(keyspace_);
  for (std::size_t i = 0; i < pins_.size(); ++i) {
    const Pin& far = pins_[std::min(i + 2 * kLead, pins_.size() - 1)];
    const Pin& near = pins_[std::min(i + kLead, pins_.size() - 1)];
    prefetcher.fetch_slot(far.db, far.key);
    prefetcher.fetch_entry(near.db, near.key);

    Pin& pin = pins_[i];
    live.select(pin.db);
    live.know(pin.key);
    const store::Entry* entry = pin.may_change ? live.peek(pin.key.name) : live.find(pin.key.name);
    if (entry == nullptr) continue;
    pin.value = live.share(*entry);
    pin.deadline = entry->deadline();
  }
}

bool PinnedKeys::claim() {
  claimed_ = std::ranges::none_of(
      pins_, [](const Pin& pin) { return pin.value && pin.value->is_claimed(); });
  for (Pin& pin : pins_) {
    if (claimed_ && pin.value) pin.value->set_claimed(true);
  }
  return claimed_;
}

bool PinnedKeys::are_current(store::Transactor& live) const {
  return std::ranges::all_of(pins_, [&](const Pin& pin) { return pin.matches(pin.find_in(live)); });
}

void PinnedKeys::publish(store::Transactor& scratch, store::Transactor& live) const {
  for (const Pin& pin : pins_) {
    if (!pin.may_change) continue;
    const store::Entry* result = pin.find_in(scratch);
    if (pin.matches(result)) continue;
    const store::Entry* old = pin.find_in(live);
    if (result == nullptr) {
      live.erase(*old);
    } else {
      const Millis deadline = result->deadline();
      const Millis idle_time = result->idle_time(scratch.now());  // RESTORE may have set it
      live.set_idle_time(live.put(pin.key.name, scratch.take(*result), deadline), idle_time);
    }
  }
}

void PinnedKeys::copy_to(store::Transactor& scratch) {
  for (Pin& pin : pins_) {
    if (!pin.value) continue;
    scratch.select(pin.db);
    scratch.know(pin.key);
    scratch.put(pin.key.name, pin.value->share(), pin.deadline);
  }
}

void PinnedKeys::remove_from(store::Transactor& scratch) const {
  for (const Pin& pin : pins_) {
    if (const store::Entry* entry = pin.find_in(scratch)) scratch.take(*entry);
  }
}

bool PinnedKeys::Pin::matches(const store::Entry* entry) const {
  if (entry == nullptr || !value) return entry == nullptr && !value;
  return entry->value().has_content_of(*value) && entry->deadline() == deadline;
}

const store::Entry* PinnedKeys::Pin::find_in(store::Transactor& txn) const {
  txn.select(db);
  txn.know(key);
  return txn.peek(key.name);
}

}  // namespace cardis::engine
