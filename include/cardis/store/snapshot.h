#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "cardis/base/buffer.h"
#include "cardis/base/function_ref.h"
#include "cardis/store/keyspace.h"
#include "cardis/store/stripe_locks.h"

namespace cardis::store {

/// Encoded entries. Chunks stand alone, so they can be joined in any order.
struct Chunk {
  Buffer bytes;
  /// For the encoder: the database of the last entry in `bytes`, or -1.
  int db = -1;
};

/// Appends an entry to a chunk. Called on any thread, under the entry's lock, so it must not wait.
using EntryEncoder = std::function<void(Chunk& chunk, int db, const Entry& entry)>;

/// The keyspace at one instant, read while clients go on writing. Starting it begins an epoch. A
/// writer about to change an entry of another epoch encodes it first, and next() walks the rest,
/// so each entry is encoded once. Expired keys are included: a log that follows may revive them.
///
/// One runs at a time, on a thread that holds no stripe.
class Snapshot {
 public:
  /// `at_instant` runs with every stripe locked, and must do no I/O.
  Snapshot(Keyspace& keyspace, EntryEncoder encode, FunctionRef<void()> at_instant);
  Snapshot(const Snapshot&) = delete;
  ~Snapshot();

  /// The next chunk's bytes, valid until the next call; empty at the end.
  std::string_view next();

 private:
  friend class Transaction;
  friend class Transactor;

  /// A flushed database, which nobody else touches any more.
  struct Orphan {
    int db;
    std::shared_ptr<Database> tables;
  };

  /// Called before an entry changes, under its lock.
  void preserve(int db, Entry& entry);
  /// Called when a database is flushed, under all locks.
  void adopt(int db, std::shared_ptr<Database> tables);

  bool take_preserved(std::size_t chunks_to_leave);
  bool walk_step();
  void walk_table(int db, const Table& table);
  void skip_the_rest();

  Keyspace& keyspace_;
  const EntryEncoder encode_;
  StripeLocks locks_;
  Epoch epoch_ = Epoch::kNone;
  /// Databases whose live tables hold nothing of the instant. Guarded as the keyspace's epoch is.
  std::vector<bool> replaced_;

  // The walk: first the live databases, then the orphans.
  std::size_t source_ = 0;
  std::size_t stripe_ = 0;
  std::uint64_t position_ = 0;
  Chunk current_;

  std::mutex mutex_;
  std::deque<Chunk> preserved_;
  Buffer spare_;
  std::vector<Orphan> orphans_;
};

}  // namespace cardis::store
