// Transaction: reading and changing single keys.

#include "cardis/store/transaction.h"

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <utility>

#include "cardis/store/snapshot.h"

namespace cardis::store {
namespace {

// Values above these sizes are freed in the background. An object may be made of very many blocks.
constexpr std::size_t kLargeObject = 256 * 1024;
constexpr std::size_t kLargeString = 4 * 1024 * 1024;

std::ptrdiff_t difference(std::size_t after, std::size_t before) {
  return static_cast<std::ptrdiff_t>(after - before);
}

}  // namespace

[[gnu::flatten]] const Entry* Transaction::find(std::string_view key) {
  Entry* entry = lookup(key);
  if (entry == nullptr) {
    ++effects_.misses;
    return nullptr;
  }
  ++effects_.hits;
  // Not writing keeps a key that many threads read in all their caches.
  if (const std::uint32_t tick = Entry::use_tick(now_); entry->used_at_ != tick && marks_use_) {
    entry->used_at_ = tick;
  }
  return entry;
}

const Entry* Transaction::inspect(std::string_view key) {
  const Entry* entry = lookup(key);
  ++(entry != nullptr ? effects_.hits : effects_.misses);
  return entry;
}

types::Value Transaction::share(const Entry& entry) {
  if (mode_ == Mode::kShared) throw MustNotShare();
  return const_cast<Entry&>(entry).value_.share();
}

bool Transaction::must_clone(const Entry& entry) const {
  const Snapshot* snapshot = keyspace_.snapshot_;
  return entry.value().has_other_owners() ||
         (snapshot != nullptr && snapshot->needs(db_, entry) && Snapshot::is_large(entry.value()));
}

void Transaction::own(const Entry& entry) {
  auto& owner = const_cast<Entry&>(entry);
  if (keyspace_.snapshot_ != nullptr && Snapshot::is_large(entry.value())) {
    keyspace_.snapshot_->preserve(db_, owner);
  }
  if (entry.value().is_shared()) unshare(keyspace_.table(db_, locate(entry).stripe), owner);
}

[[gnu::noinline]] void Transaction::unshare(Table& table, Entry& entry) {
  const std::size_t before = entry.value_.memory_usage();
  dispose(entry.value_.unshare());
  charge(table, difference(entry.value_.memory_usage(), before));
}

types::Value& Transaction::edit(const Entry& entry) {
  const Key key = locate(entry);
  Entry& changing = prepare_change(key, entry);
  if (changing.value_.is_shared()) [[unlikely]] {
    unshare(keyspace_.table(db_, key.stripe), changing);
  }
  ++effects_.changes;
  if (edits_.empty() || std::ranges::find(edits_, &entry, &Edit::entry) == edits_.end()) {
    Edit& edit = edits_.emplace_back();
    edit.entry = &entry;
    edit.table = &keyspace_.table(db_, key.stripe);
    edit.charged = entry.value_.memory_usage();
  }
  return changing.value_;
}

const Entry& Transaction::put(std::string_view name, types::Value value, Millis deadline) {
  Entry* entry = lookup(name);
  const Key key = locate(name);
  Table& table = keyspace_.table(db_, key.stripe);
  if (entry != nullptr) {
    prepare_change(key, *entry);
    const std::ptrdiff_t growth = difference(value.memory_usage(), entry->value_.memory_usage());
    charge(table, growth);
    dispose(std::exchange(entry->value_, std::move(value)));
    for (Edit& edit : edits_) {
      if (edit.entry == entry) edit.charged += static_cast<std::size_t>(growth);
    }
  } else {
    keyspace_.mark_used(db_);
    const std::size_t before = table.memory_usage();
    entry = &table.insert(key.position, Entry::make(name, std::move(value)));
    unpublished_memory_ += difference(table.memory_usage(), before);
    charge(table, difference(entry->memory_usage(), 0));
    entry->epoch_ = keyspace_.epoch_;
    recent_ = {entry, db_, key.stripe, key.position};
    prepare_change(key, *entry);
  }
  table.set_deadline(key.position, *entry, deadline);
  entry->used_at_ = Entry::use_tick(now_);
  ++effects_.changes;
  return *entry;
}

void Transaction::set_deadline(const Entry& entry, Millis deadline) {
  const Key key = locate(entry);
  keyspace_.table(db_, key.stripe).set_deadline(key.position, prepare_change(key, entry), deadline);
  ++effects_.changes;
}

void Transaction::set_idle_time(const Entry& entry, Millis idle_time) {
  // Half of the longest time that the tick counter can tell, which leaves the key time to age.
  constexpr Millis kLongest = std::numeric_limits<std::int32_t>::max() / 2 * Entry::kUseTick;
  const_cast<Entry&>(entry).used_at_ = Entry::use_tick(now_ - std::min(idle_time, kLongest));
}

void Transaction::erase(const Entry& entry) { dispose(take(entry)); }

types::Value Transaction::take(const Entry& entry) {
  ++effects_.changes;
  return std::move(remove(entry)->value_);
}

[[gnu::always_inline]] inline Key Transaction::locate(std::string_view name) const {
  const bool is_declared =
      name.data() == declared_.name.data() && name.size() == declared_.name.size() && !name.empty();
  const Key key = is_declared ? Key(name, declared_.stripe, declared_.position) : hash(name);
  if (!locks_.holds(key.stripe)) throw std::logic_error("a command used an undeclared key");
  return key;
}

inline Key Transaction::locate(const Entry& entry) const {
  return &entry == recent_.entry ? Key(entry.key(), recent_.stripe, recent_.position)
                                 : Key(entry.key());
}

Entry* Transaction::lookup(std::string_view name) {
  if (recent_.db != db_ || !recent_.is_named(name)) {
    const Key key = locate(name);
    recent_ = {keyspace_.table(db_, key.stripe).find(key), db_, key.stripe, key.position};
  }
  Entry* entry = recent_.entry;
  if (entry != nullptr && entry->expired(now_) && mode_ != Mode::kNeverExpire) [[unlikely]] {
    if (mode_ == Mode::kShared) throw MustNotShare();
    if (mode_ == Mode::kWritable) expire(*entry);
    return nullptr;
  }
  return entry;
}

[[gnu::always_inline]] inline Entry& Transaction::prepare_change(const Key& key,
                                                                 const Entry& entry) {
  if (!writable()) throw std::logic_error("a read-only command changed a key");
  auto& changing = const_cast<Entry&>(entry);
  if (keyspace_.snapshot_ != nullptr) keyspace_.snapshot_->preserve(db_, changing);
  if (keyspace_.stripes_[key.stripe].watches) [[unlikely]] {
    disturb_watchers(key);
  }
  return changing;
}

Entry::Owner Transaction::remove(const Entry& entry) {
  const Key key = locate(entry);
  prepare_change(key, entry);
  Table& table = keyspace_.table(db_, key.stripe);
  std::size_t charged = entry.memory_usage();
  if (const auto edit = std::ranges::find(edits_, &entry, &Edit::entry); edit != edits_.end()) {
    charged += edit->charged - entry.value_.memory_usage();
    edits_.erase(edit);
  }
  charge(table, difference(0, charged));

  const std::size_t before = table.memory_usage();
  Entry::Owner owner = table.extract(key.position, entry);
  unpublished_memory_ += difference(table.memory_usage(), before);
  recent_.entry = nullptr;
  return owner;
}

[[gnu::noinline]] void Transaction::expire(const Entry& entry) {
  effects_.expired.push_back({db_, std::string(entry.key())});
  dispose(std::move(remove(entry)->value_));
}

void Transaction::dispose(types::Value value) {
  if (value.memory_usage() > (value.object() != nullptr ? kLargeObject : kLargeString)) {
    keyspace_.reclaimer_.discard(std::make_shared<types::Value>(std::move(value)));
  }
}

void Transaction::charge(Table& table, std::ptrdiff_t bytes) {
  if (bytes == 0) return;
  table.charge(bytes);
  unpublished_memory_ += bytes;
}

void Transaction::settle_edits() {
  for (const Edit& edit : edits_) {
    charge(*edit.table, difference(edit.entry->value_.memory_usage(), edit.charged));
  }
  edits_.clear();
}

void Transaction::publish_memory() {
  if (unpublished_memory_ == 0) return;
  keyspace_.memory_.fetch_add(std::exchange(unpublished_memory_, 0), std::memory_order_relaxed);
}

}  // namespace cardis::store
