#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "cardis/base/buffer.h"
#include "cardis/base/function_ref.h"
#include "cardis/store/keyspace.h"
#include "cardis/store/stripe_locks.h"

namespace cardis::store {

/// Encoded keys. Chunks stand alone, so they can be joined in any order.
struct Chunk {
  Buffer bytes;
  /// For the encoder: the database of the last key in `bytes`, or -1.
  int db = -1;
};

/// A key as it was at a snapshot's instant.
struct SavedKey {
  int db;
  std::string_view name;
  const types::Value& value;
  Millis deadline;
};

using Sink = FunctionRef<void(std::string_view bytes)>;

/// Appends a key to a chunk. Without a sink it is called on any thread, under the key's lock, so it
/// must not wait. With one it holds no lock, and should empty the chunk into the sink as it goes.
using KeyEncoder = std::function<void(Chunk& chunk, const SavedKey& key, std::optional<Sink> sink)>;

/// The keyspace at one instant, read while clients go on writing. Starting it begins an epoch. A
/// writer about to change an entry of another epoch first puts it aside, and step() walks the rest,
/// so each is saved once. A small value is encoded there and then. A large one is only shared, and
/// is encoded later with no lock held. Expired keys are included: a log that follows may revive
/// them.
///
/// One runs at a time, on a thread that holds no stripe.
class Snapshot {
 public:
  /// `at_instant` runs with every stripe locked, and must do no I/O.
  Snapshot(Keyspace& keyspace, KeyEncoder encode, FunctionRef<void()> at_instant);
  Snapshot(const Snapshot&) = delete;
  ~Snapshot();

  /// Passes the next chunk, or the next large value in slices, to `sink`. Returns false at the end.
  /// Throws std::runtime_error if writers had to abandon the snapshot for want of memory.
  bool step(Sink sink);

  /// Whether a value is one that is shared rather than encoded under its lock.
  static bool is_large(const types::Value& value) { return value.memory_usage() > 128 * 1024; }

 private:
  friend class Transaction;
  friend class Transactor;

  /// A flushed database, which nobody else touches any more.
  struct Orphan {
    int db;
    std::shared_ptr<Database> tables;
  };
  struct LargeKey {
    int db;
    std::string name;
    types::Value value;
    Millis deadline;
    /// What it adds to the keyspace's snapshot backlog, and to superseded_bytes_.
    std::size_t backlog = 0;
    std::size_t superseded = 0;
  };

  bool needs(int db, const Entry& entry) const {
    return entry.epoch_ != epoch_ && !replaced_[static_cast<std::size_t>(db)];
  }
  /// Called before an entry changes, under its lock.
  void preserve(int db, Entry& entry);
  /// Called when a database is flushed, under all locks.
  void adopt(int db, std::shared_ptr<Database> tables);

  // These need the mutex.
  void put_aside(int db, Entry& entry);
  void hold(int db, Entry& entry, bool for_writer);
  void abandon(const char* reason);

  bool take_preserved(std::size_t chunks_to_leave);
  bool stream_from(std::deque<LargeKey>& queue, Sink sink);
  bool walk();
  bool walk_step();
  void walk_table(int db, const Table& table);
  void skip_the_rest();

  Keyspace& keyspace_;
  const KeyEncoder encode_;
  StripeLocks locks_;
  Epoch epoch_ = Epoch::kNone;
  /// Databases whose live tables hold nothing of the instant. Guarded as the keyspace's epoch is.
  std::vector<bool> replaced_;

  // The walk: first the live databases, then the orphans.
  std::size_t source_ = 0;
  std::size_t stripe_ = 0;
  std::uint64_t position_ = 0;
  Chunk current_;
  bool found_large_ = false;

  std::mutex mutex_;
  std::deque<Chunk> preserved_;
  Buffer spare_;
  std::deque<LargeKey> large_;
  /// These go last. Nothing else can be written while one is, and writers would outrun it.
  std::deque<LargeKey> huge_;
  /// Of the values in those two that writers have changed, and that are not in the backlog.
  std::size_t superseded_bytes_ = 0;
  std::vector<Orphan> orphans_;
  std::atomic<const char*> abandoned_for_ = nullptr;
};

}  // namespace cardis::store
