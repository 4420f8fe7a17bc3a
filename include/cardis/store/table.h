#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "cardis/base/block_pool.h"
#include "cardis/base/bytes.h"
#include "cardis/base/clock.h"
#include "cardis/base/function_ref.h"
#include "cardis/base/prefetch.h"
#include "cardis/base/relaxed.h"
#include "cardis/store/entry.h"
#include "cardis/store/key.h"

namespace cardis::store {

/// The entries of one stripe of one database: linear probing with backward-shift deletion. Slots
/// are in the order of the keys' positions, so walking positions in order survives resizing.
///
/// Everything needs the stripe's lock, except the three getters marked as hints.
class Table {
 public:
  /// One past the last position.
  static constexpr std::uint64_t kEnd = std::uint64_t{1} << 32;

  Table() = default;
  Table(Table&& other) noexcept { swap(other); }
  Table& operator=(Table&&) = delete;
  ~Table();
  void swap(Table& other) noexcept;

  /// Hint.
  std::size_t size() const { return size_; }
  /// Hint: how many entries have a deadline.
  std::size_t volatile_size() const { return volatile_size_; }
  /// Hint: collect_expired() is not worth calling until after this time.
  Millis next_sweep() const { return next_sweep_; }

  /// Heap bytes of the slots, plus whatever charge() has added for the entries.
  std::size_t memory_usage() const { return capacity_ * sizeof(Slot) + charged_; }
  void charge(std::ptrdiff_t bytes) { charged_ += static_cast<std::size_t>(bytes); }

  Entry* find(const Key& key) const {
    const Slot* slot =
        probe(key.position, [&](const Entry* e) { return equal_bytes(e->key(), key.name); });
    return slot ? slot->entry() : nullptr;
  }
  void reserve(std::size_t count);
  /// Moves the slots if that helps the block pool to give memory back. Returns the bytes moved.
  std::size_t compact();
  /// The key must be absent, and the entry have no deadline yet.
  Entry& insert(std::uint32_t position, Entry::Owner entry);
  Entry::Owner extract(std::uint32_t position, const Entry& entry);
  void set_deadline(std::uint32_t position, Entry& entry, Millis deadline);

  /// Visits the entries whose positions lie in about `slots` slots' worth of hash space, starting
  /// at `from`, and returns where to go on. `visit` must not insert or extract.
  std::uint64_t scan(std::uint64_t from, std::size_t slots, FunctionRef<void(Entry&)> visit) const;

  /// Some entry that is `eligible`, and has a deadline if `volatile_only`; null if there is none.
  const Entry* sample(bool volatile_only, FunctionRef<bool(const Entry&)> eligible) const;

  /// Appends the expired entries, which the caller must then extract.
  void collect_expired(Millis now, std::vector<const Entry*>& expired);

  // The two steps of fetching a key into the cache ahead of find().
  void prefetch_slot(std::uint32_t position) const {
    if (capacity_ == 0) return;
    prefetch_line(&slots_[home(position)]);
    prefetch_line(&slots_[wrap(home(position) + 3)]);  // most probes end by here
  }
  /// The entry that find() will most likely return, without reading it.
  const Entry* guess(std::uint32_t position) const {
    const Slot* slot = probe(position, [](const Entry*) { return true; });
    return slot ? slot->entry() : nullptr;
  }

 private:
  static constexpr Millis kNoSweep = std::numeric_limits<Millis>::max();

  /// One word: a key's position, whether it has a deadline, and its entry's address. Linux gives
  /// out addresses of 48 bits, and the allocator aligns them to 16.
  class Slot {
   public:
    Slot() = default;
    Slot(std::uint32_t position, Entry* entry)
        : word_(std::uint64_t{position} << 32 | reinterpret_cast<std::uintptr_t>(entry) >> 4) {}

    bool empty() const { return word_ == 0; }
    /// Null if the slot is empty.
    Entry* entry() const {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): packing halves the size of a table
      return reinterpret_cast<Entry*>((word_ & (kVolatile - 1)) << 4);
    }
    std::uint32_t position() const {
      return static_cast<std::uint32_t>(word_ >> 32) & kPositionMask;
    }
    bool is_volatile() const { return (word_ & kVolatile) != 0; }
    void flip_volatile() { word_ ^= kVolatile; }

   private:
    static constexpr std::uint64_t kVolatile = std::uint64_t{1} << 44;
    static_assert(std::uint64_t{kPositionMask} << 32 == ~(2 * kVolatile - 1));

    std::uint64_t word_ = 0;
  };

  std::size_t home(std::uint32_t position) const {
    return (std::uint64_t{position} * capacity_) >> 32;
  }
  /// For an index of less than twice the capacity.
  std::size_t wrap(std::size_t index) const {
    return index < capacity_ ? index : index - capacity_;
  }
  /// How many steps lead from slot `from` to slot `to`.
  std::size_t distance(std::size_t from, std::size_t to) const {
    return wrap(to + capacity_ - from);
  }

  template <class Predicate>
  Slot* probe(std::uint32_t position, Predicate matches) const {
    if (capacity_ == 0) return nullptr;
    for (std::size_t i = home(position); !slots_[i].empty(); i = wrap(i + 1)) {
      if (slots_[i].position() == position && matches(slots_[i].entry())) return &slots_[i];
    }
    return nullptr;
  }
  Slot& slot_of(std::uint32_t position, const Entry& entry) const;
  void place(Slot slot);
  void resize(std::uint32_t capacity);
  Block block() const { return {reinterpret_cast<char*>(slots_), capacity_ * sizeof(Slot)}; }

  /// From the block pool.
  Slot* slots_ = nullptr;
  std::uint32_t capacity_ = 0;
  Relaxed<std::uint32_t> size_;
  Relaxed<std::uint32_t> volatile_size_;
  Relaxed<Millis> next_sweep_ = kNoSweep;
  std::size_t charged_ = 0;
};

}  // namespace cardis::store
