#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <string_view>

#include "cardis/base/clock.h"
#include "cardis/base/relaxed.h"
#include "cardis/types/value.h"

namespace cardis::store {

constexpr Millis kNoDeadline = std::numeric_limits<Millis>::min();

/// Snapshots take turns at two epochs. Each leaves every entry in its own epoch, or in none, so
/// the next finds them all in another.
enum class Epoch : std::uint32_t { kNone, kOdd, kEven };

/// A key with its value and deadline, in one allocation. Only a Transaction changes those.
class Entry {
 public:
  struct Deleter {
    void operator()(Entry* entry) const;
  };
  using Owner = std::unique_ptr<Entry, Deleter>;

  static constexpr std::size_t kMaxKeySize = (std::size_t{1} << 30) - 1;

  /// Throws InvalidInput if the key is too long.
  static Owner make(std::string_view key, types::Value value);

  std::string_view key() const { return {reinterpret_cast<const char*>(this + 1), key_size_}; }
  const types::Value& value() const { return value_; }

  /// The last millisecond in which the key exists, or kNoDeadline.
  Millis deadline() const { return deadline_; }
  bool has_deadline() const { return deadline_ != kNoDeadline; }
  bool expired(Millis now) const { return has_deadline() && deadline_ < now; }

  /// Time since the key was last found, to a hundredth of a second.
  Millis idle_time(Millis now) const;

  /// Heap bytes of the entry and its value.
  std::size_t memory_usage() const;

 private:
  friend class Snapshot;
  friend class Table;
  friend class Transaction;
  friend class Transactor;

  static constexpr Millis kUseTick = 10;
  static std::uint32_t use_tick(Millis now) { return static_cast<std::uint32_t>(now / kUseTick); }

  Entry(types::Value value, std::size_t key_size) : value_(std::move(value)), key_size_(key_size) {}

  types::Value value_;
  Millis deadline_ = kNoDeadline;
  std::uint32_t key_size_ : 30;
  /// A running snapshot still needs the entry if this differs from the keyspace's epoch.
  Epoch epoch_ : 2 = Epoch::kNone;
  /// Readers set it too, under a shared lock.
  Relaxed<std::uint32_t> used_at_;
};

static_assert(sizeof(Entry) == 40);

}  // namespace cardis::store
