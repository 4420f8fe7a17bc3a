#include "cardis/store/snapshot.h"

namespace cardis::store {
namespace {

/// Small enough to stay in the CPU's cache from encoding to checksum to write.
constexpr std::size_t kChunkSize = 256 * 1024;
/// The walk encodes about this much under one lock.
constexpr std::size_t kBytesPerLock = 64 * 1024;

}  // namespace

Snapshot::Snapshot(Keyspace& keyspace, EntryEncoder encode, FunctionRef<void()> at_instant)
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
  locks_.release();
}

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

std::string_view Snapshot::next() {
  current_.bytes.clear();
  current_.db = -1;
  // What writers put aside goes first, as it is what costs memory. The last such chunk is
  // left to fill until the walk is over.
  if (!take_preserved(1)) {
    while (current_.bytes.size() < kChunkSize && walk_step()) {
    }
    if (current_.bytes.empty()) take_preserved(0);
  }
  return current_.bytes.view();
}

void Snapshot::preserve(int db, Entry& entry) {
  if (entry.epoch_ == epoch_ || replaced_[static_cast<std::size_t>(db)]) return;
  entry.epoch_ = epoch_;

  const std::lock_guard lock(mutex_);
  if (preserved_.empty() || preserved_.back().bytes.size() >= kChunkSize) {
    preserved_.push_back({.bytes = std::move(spare_)});
  }
  Chunk& chunk = preserved_.back();
  const std::size_t before = chunk.bytes.size();
  encode_(chunk, db, entry);
  keyspace_.snapshot_backlog_ += chunk.bytes.size() - before;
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
    encode_(current_, db, entry);
  };
  const std::size_t enough = current_.bytes.size() + kBytesPerLock;
  while (position_ != Table::kEnd && current_.bytes.size() < enough) {
    position_ = table.scan(position_, kSlotsPerStep, save);
  }
}

}  // namespace cardis::store
