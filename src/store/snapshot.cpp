#include "cardis/store/snapshot.h"

#include <stdexcept>
#include <tuple>
#include <utility>

namespace cardis::store {
namespace {

/// Small enough to stay in the CPU's cache from encoding to checksum to write.
constexpr std::size_t kChunkSize = 256 * 1024;
/// The walk encodes about this much under one lock.
constexpr std::size_t kBytesPerLock = 64 * 1024;

constexpr std::size_t kHugeValue = std::size_t{8} << 20;

SavedKey as_saved(int db, const Entry& entry) {
  return {db, entry.key(), entry.value(), entry.deadline()};
}

}  // namespace

Snapshot::Snapshot(Keyspace& keyspace, KeyEncoder encode, FunctionRef<void()> at_instant)
    : keyspace_(keyspace),
      encode_(std::move(encode)),
      locks_(keyspace),
      replaced_(static_cast<std::size_t>(keyspace.database_count())) {
  locks_.declare_all();
  locks_.acquire();
  at_instant();
  epoch_ = keyspace_.epoch_ == Epoch::kOdd ? Epoch::kEven : Epoch::kOdd;
  keyspace_.epoch_ = epoch_;
  keyspace_.snapshot_ = this;
  keyspace_.snapshot_moved_at_ = std::chrono::steady_clock::now();
  locks_.release();
}

// NOLINTNEXTLINE(bugprone-exception-escape): these locks are patient, and have their room already
Snapshot::~Snapshot() {
  locks_.declare_all();
  locks_.acquire();
  keyspace_.snapshot_ = nullptr;
  keyspace_.snapshot_backlog_ = 0;
  locks_.release();
  skip_the_rest();
}

/// An entry left in the epoch before this one would be passed over by the next snapshot.
void Snapshot::skip_the_rest() {
  for (; source_ < replaced_.size(); ++source_, stripe_ = 0) {
    for (; stripe_ < kStripeCount; ++stripe_) {
      const std::lock_guard lock(keyspace_.stripes_[stripe_].mutex);
      const Table& table = keyspace_.table(static_cast<int>(source_), stripe_);
      table.scan(0, SIZE_MAX, [&](Entry& entry) { entry.epoch_ = epoch_; });
    }
  }
}

bool Snapshot::step(Sink sink) {
  const auto check = [this] {
    if (const char* reason = abandoned_for_) throw std::runtime_error(reason);
    keyspace_.snapshot_moved_at_ = std::chrono::steady_clock::now();
  };
  const auto pass = [&](std::string_view bytes) {
    check();
    sink(bytes);
  };
  current_.bytes.clear();
  current_.db = -1;
  // What writers put aside goes first, as it is what costs memory. The last such chunk is left to
  // fill until the walk is over.
  const bool found = take_preserved(1) || stream_from(large_, pass) || walk() ||
                     take_preserved(0) || stream_from(large_, pass) || stream_from(huge_, pass);
  check();
  if (!current_.bytes.empty()) sink(current_.bytes.view());
  return found;
}

void Snapshot::preserve(int db, Entry& entry) {
  if (!needs(db, entry)) return;
  entry.epoch_ = epoch_;
  const std::lock_guard lock(mutex_);
  if (abandoned_for_ != nullptr) return;
  try {
    put_aside(db, entry);
  } catch (const std::bad_alloc&) {
    return abandon("there was no memory for the keys that changed while it ran");
  }
  const std::size_t cost = keyspace_.snapshot_backlog() + superseded_bytes_;
  if (cost > keyspace_.most_snapshot_backlog() && keyspace_.snapshot_is_stalled()) {
    abandon("it stalled while the keys that changed meanwhile took ever more memory");
  }
}

void Snapshot::put_aside(int db, Entry& entry) {
  if (is_large(entry.value())) return hold(db, entry, true);
  if (preserved_.empty() || preserved_.back().bytes.size() >= kChunkSize) {
    preserved_.push_back({.bytes = std::move(spare_)});
  }
  Chunk& chunk = preserved_.back();
  const std::size_t before = chunk.bytes.size();
  encode_(chunk, as_saved(db, entry), std::nullopt);
  keyspace_.snapshot_backlog_ += chunk.bytes.size() - before;
}

void Snapshot::hold(int db, Entry& entry, bool for_writer) {
  const std::size_t size = entry.value().memory_usage();
  // A writer copies all of a string, but only some pieces of an object.
  const bool is_backlog = size <= kHugeValue && entry.value().object() == nullptr;
  LargeKey& key =
      (size > kHugeValue ? huge_ : large_)
          .emplace_back(db, std::string(entry.key()), entry.value_.share(), entry.deadline());
  if (for_writer) (is_backlog ? key.backlog : key.superseded) = size;
  keyspace_.snapshot_backlog_ += key.backlog;
  superseded_bytes_ += key.superseded;
}

void Snapshot::abandon(const char* reason) {
  abandoned_for_ = reason;
  keyspace_.snapshot_backlog_ = 0;
  using Held = std::tuple<std::deque<Chunk>, std::deque<LargeKey>, std::deque<LargeKey>>;
  keyspace_.reclaimer_.discard(std::make_shared<Held>(
      std::exchange(preserved_, {}), std::exchange(large_, {}), std::exchange(huge_, {})));
}

void Snapshot::adopt(int db, std::shared_ptr<Database> tables) {
  if (replaced_[static_cast<std::size_t>(db)]) return;
  replaced_[static_cast<std::size_t>(db)] = true;
  const std::lock_guard lock(mutex_);
  orphans_.push_back({db, std::move(tables)});
}

bool Snapshot::take_preserved(std::size_t chunks_to_leave) {
  const std::lock_guard lock(mutex_);
  if (preserved_.size() <= chunks_to_leave) return false;
  spare_ = std::exchange(current_.bytes, std::move(preserved_.front().bytes));
  preserved_.pop_front();
  keyspace_.snapshot_backlog_ -= current_.bytes.size();
  return true;
}

bool Snapshot::stream_from(std::deque<LargeKey>& queue, Sink sink) {
  std::unique_lock lock(mutex_);
  if (queue.empty()) return false;
  const LargeKey key = std::move(queue.front());
  queue.pop_front();
  keyspace_.snapshot_backlog_ -= key.backlog;
  superseded_bytes_ -= key.superseded;
  lock.unlock();
  encode_(current_, {key.db, key.name, key.value, key.deadline}, sink);
  return true;
}

/// Returns whether it found anything.
bool Snapshot::walk() {
  found_large_ = false;
  while (current_.bytes.size() < kChunkSize && !found_large_ && walk_step()) {
  }
  return found_large_ || !current_.bytes.empty();
}

bool Snapshot::walk_step() {
  if (source_ < replaced_.size()) {
    const int db = static_cast<int>(source_);
    locks_.visit(stripe_, [&] {
      if (replaced_[source_]) {
        position_ = Table::kEnd;
      } else {
        walk_table(db, keyspace_.table(db, stripe_));
      }
    });
  } else {
    std::unique_lock lock(mutex_);
    if (source_ == replaced_.size() + orphans_.size()) return false;
    const Orphan orphan = orphans_[source_ - replaced_.size()];
    lock.unlock();
    walk_table(orphan.db, (*orphan.tables)[stripe_]);
  }

  if (position_ == Table::kEnd) {
    position_ = 0;
    stripe_ = (stripe_ + 1) % kStripeCount;
    if (stripe_ == 0) ++source_;
  }
  return true;
}

void Snapshot::walk_table(int db, const Table& table) {
  constexpr std::size_t kSlotsPerStep = 8;
  const auto save = [&](Entry& entry) {
    if (entry.epoch_ == epoch_) return;
    entry.epoch_ = epoch_;
    if (!is_large(entry.value())) return encode_(current_, as_saved(db, entry), std::nullopt);
    const std::lock_guard lock(mutex_);
    hold(db, entry, false);
    found_large_ = true;
  };
  const std::size_t enough = current_.bytes.size() + kBytesPerLock;
  while (position_ != Table::kEnd && current_.bytes.size() < enough) {
    position_ = table.scan(position_, kSlotsPerStep, save);
  }
}

}  // namespace cardis::store
