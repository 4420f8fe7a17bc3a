#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "cardis/store/transaction.h"

namespace cardis::store {

/// The other half of a Transaction, for whoever runs commands, loads data or keeps house: it takes
/// the locks, freezes the time and collects the effects.
///
/// A thread keeps one and reuses it: declare(), begin(), commands, then release() before it waits
/// for anything. Entries are valid until they are removed or the next begin().
class Transactor final : public Transaction {
 public:
  explicit Transactor(Keyspace& keyspace) : Transaction(keyspace) {}
  ~Transactor() { release(); }

  // Locking ---------------------------------------------------------------------------------------

  void declare(std::string_view key) { declare(hash(key)); }
  void declare(const Key& key) {
    know(key);
    locks_.declare(key.stripe);
  }
  void declare_all() {
    declared_ = {};
    locks_.declare_all();
  }
  /// Spares the next lookup of this very view from hashing it again.
  void know(const Key& key) { declared_ = key; }

  /// Locks the declared keys. Their names must stay in place until the next begin().
  void begin(Millis now, Mode mode = Mode::kWritable) {
    settle();
    recent_.entry = nullptr;
    locks_.acquire(mode == Mode::kShared);
    now_ = now;
    mode_ = mode;
  }
  /// As declare() and begin(), for a lone key that is not shared. It keeps a lock that it has.
  void begin(const Key& key, Millis now, Mode mode) {
    settle();
    know(key);
    if (!locks_.acquire_only(key.stripe)) recent_.entry = nullptr;
    now_ = now;
    mode_ = mode;
  }
  void release();
  StripeLocks& locks() { return locks_; }

  // Running commands ------------------------------------------------------------------------------

  void set_time(Millis now) { now_ = now; }
  /// Not to or from kShared.
  void set_mode(Mode mode) { mode_ = mode; }
  void forbid_changes() { mode_ = Mode::kReadOnly; }
  /// From now on find() leaves the time of last use alone, so that eviction ignores these reads.
  void stop_marking_use() { marks_use_ = false; }

  Effects& effects() { return effects_; }
  /// Counts the memory of edited values. Call it after each command.
  using Transaction::settle;
  /// Adds this thread's changes to the keyspace's count of memory. release() does too.
  using Transaction::publish_memory;
  /// What those changes come to, until then.
  std::ptrdiff_t unpublished_memory() const { return unpublished_memory_; }
  /// Whether the data, with this thread's latest changes, takes more than `bytes`.
  bool memory_exceeds(std::size_t bytes);

  // Loading, with all stripes ---------------------------------------------------------------------

  /// Sizes the tables of the selected database for about this many keys.
  void reserve(std::size_t keys);
  /// Replaces all data with that of `loaded`, which is left empty. No other thread may be using
  /// it, and no snapshot may have been taken of it.
  void replace_all(Keyspace& loaded);

  // Housekeeping ----------------------------------------------------------------------------------

  /// Whether any database has keys in `stripe` that may have expired. Needs no lock.
  bool sweep_due(std::size_t stripe, Millis now) const;
  /// Removes the expired keys of a declared stripe, in every database.
  void sweep(std::size_t stripe);

  /// Visits a random entry that is `eligible` from each database that has one in `stripe`. Needs no
  /// stripes held.
  void sample(std::size_t stripe, bool volatile_only, FunctionRef<bool(const Entry&)> eligible,
              FunctionRef<void(int db, const Entry&)> visit);

  /// Lets `move` put some of the selected database's values elsewhere in memory, from a cursor of
  /// scan() on, and does the same for their table. `move` returns the bytes that it moved, which
  /// are added to `bytes_moved`. No content changes, so snapshots, watchers and the log are not
  /// told. Returns the next cursor. Needs no stripes held.
  std::uint64_t compact(std::uint64_t cursor, FunctionRef<std::size_t(types::Value&)> move,
                        std::size_t& bytes_moved);
};

/// The cursor of scan() that follows all the keys of a stripe.
constexpr std::uint64_t cursor_after(std::size_t stripe) {
  return (stripe + 1) % kStripeCount * Table::kEnd;
}

}  // namespace cardis::store
