#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cardis/base/clock.h"
#include "cardis/base/function_ref.h"
#include "cardis/store/entry.h"
#include "cardis/store/keyspace.h"
#include "cardis/store/stripe_locks.h"
#include "cardis/store/watcher.h"

namespace cardis::store {

enum class Mode : std::uint8_t {
  /// Finding an expired key removes it.
  kWritable,
  /// Nothing may change, as on a replica or with a failing disk. Expired keys are hidden.
  kReadOnly,
  /// Nothing may change, because other threads hold the locks too. Finding an expired key throws
  /// MustNotShare: it has to go, or a thread whose time is behind could still revive it.
  kShared,
  /// Keys are found even after their deadline. A log or a primary's stream says when each goes.
  kNeverExpire,
};

/// A cursor is a stripe and a position in it: 43 bits, which even JavaScript's numbers hold.
constexpr std::uint64_t kCursorEnd = kStripeCount * Table::kEnd;

struct MustNotShare : std::exception {};

struct QualifiedKey {
  int db = 0;
  std::string name;
};

/// What has happened in a Transaction since this was last cleared.
struct Effects {
  std::size_t changes = 0;
  std::size_t hits = 0;
  std::size_t misses = 0;
  /// Keys removed because they had expired. These do not count as changes.
  std::vector<QualifiedKey> expired;
};

/// A command's access to the keyspace, at one frozen time and under the locks of its keys. Its
/// methods are the only ways to change a key. They preserve the old value for a running snapshot,
/// disturb watchers, count memory and note the change, so that their callers need not.
///
/// Entries are valid until they are removed or the command ends. Touching a key that was not
/// declared is a bug, and throws std::logic_error. Whoever runs the commands holds a Transactor.
class Transaction {
 public:
  Transaction(const Transaction&) = delete;

  Millis now() const { return now_; }
  bool writable() const { return mode_ == Mode::kWritable || mode_ == Mode::kNeverExpire; }
  /// Whether a key given this deadline should be deleted instead. Never so in kNeverExpire.
  bool is_due(Millis deadline) const { return mode_ != Mode::kNeverExpire && deadline <= now_; }

  int db() const { return db_; }
  /// Chooses the database for the calls that follow. Entries belong to the one they were found in.
  void select(int db) { db_ = db; }

  /// Null if the key is missing or expired.
  const Entry* find(std::string_view key);
  /// As find(), but does not count as a use of the key.
  const Entry* inspect(std::string_view key);
  /// As inspect(), but does not count as a hit or a miss either.
  const Entry* peek(std::string_view key) { return lookup(key); }

  /// Another Value with the entry's content, in constant time. It may be read without any lock.
  types::Value share(const Entry& entry);
  /// False if edit() is sure to leave the entry's content where it is.
  bool may_be_shared(const Entry& entry) const {
    return entry.value().is_shared() ||
           (keyspace_.snapshot_ != nullptr && entry.epoch_ != keyspace_.epoch_);
  }
  /// Whether own() would clone the value.
  bool must_clone(const Entry& entry) const;
  /// Parts the entry's content from any snapshot or share that needs it, so that edit() leaves it
  /// where it then is. This is no change to the key.
  void own(const Entry& entry);

  /// Call it only once the value is certain to change. The reference lasts for this command.
  types::Value& edit(const Entry& entry);
  /// Creates the key or replaces its value and deadline.
  const Entry& put(std::string_view name, types::Value value, Millis deadline = kNoDeadline);
  void set_deadline(const Entry& entry, Millis deadline);
  void set_idle_time(const Entry& entry, Millis idle_time);
  void erase(const Entry& entry);
  /// Erases the key and hands over its value.
  types::Value take(const Entry& entry);
  /// Frees a value that no key holds, in the background if it is large.
  void unshare(Table& table, Entry& entry);
  void dispose(types::Value value);

  // These need all stripes, or none: they then lock one at a time.

  /// Visits about `count` live keys from `cursor` on, and returns the next cursor; 0 is both the
  /// first and the last. A key that is there from first to last is visited exactly once.
  std::uint64_t scan(std::uint64_t cursor, std::size_t count,
                     FunctionRef<void(const Entry&)> visit);
  std::optional<std::string> random_key();

  /// Empties a database, and needs all stripes. Its memory is freed in the background.
  void flush(int db);

  void watch(Watcher& watcher, std::string_view name);
  /// Whether a watched key has changed or expired. Needs the watched keys' stripes.
  bool disturbed(const Watcher& watcher);
  /// Needs the watched keys' stripes, or none.
  void unwatch(Watcher& watcher);

 protected:
  explicit Transaction(Keyspace& keyspace) : keyspace_(keyspace), locks_(keyspace) {}
  ~Transaction() = default;

 private:
  friend class Transactor;

  struct Edit {
    const Entry* entry;
    Table* table;
    std::size_t charged;
  };

  /// The entry last found or made. It is forgotten when its lock is released, or it is removed.
  struct Recent {
    Entry* entry = nullptr;
    int db = 0;
    std::uint32_t stripe = 0;
    std::uint32_t position = 0;

    bool is_named(std::string_view name) const {
      return entry != nullptr && equal_bytes(entry->key(), name);
    }
  };

  Key hash(std::string_view name) const {
    return recent_.is_named(name) ? Key(name, recent_.stripe, recent_.position) : Key(name);
  }
  /// As hash(), for a key that must be locked.
  Key locate(std::string_view name) const;
  Key locate(const Entry& entry) const;
  Entry* lookup(std::string_view name);
  Entry& prepare_change(const Key& key, const Entry& entry);
  Entry::Owner remove(const Entry& entry);
  void expire(const Entry& entry);
  void disturb_watchers(const Key& key);
  void disturb_all_watchers(int db);
  void charge(Table& table, std::ptrdiff_t bytes);
  void settle() {
    if (!edits_.empty()) settle_edits();
  }
  void settle_edits();
  void publish_memory();

  Keyspace& keyspace_;
  StripeLocks locks_;
  Millis now_ = 0;
  Mode mode_ = Mode::kWritable;
  bool marks_use_ = true;
  int db_ = 0;
  /// The last key declared, which is usually the next one looked up.
  Key declared_;
  Recent recent_;
  Effects effects_;
  std::vector<Edit> edits_;
  std::ptrdiff_t unpublished_memory_ = 0;
};

}  // namespace cardis::store
