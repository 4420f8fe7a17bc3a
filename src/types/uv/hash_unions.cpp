// Exact counts over buckets that hold hashes. These are sorted, so they can be taken one slice of
// the hash space at a time, through a table small enough to stay in the CPU's cache.

#include <algorithm>
#include <bit>

#include "cardis/base/function_ref.h"
#include "cardis/base/hash.h"
#include "types/uv/sorted_hashes.h"
#include "types/uv/unions.h"

namespace cardis::types::uv {
namespace {

using HashRun = std::span<const Id>;

/// A set of hashes from one slice, which gives each a slot. A slot that holds any other number is
/// free, so moving on to the next slice empties the table at no cost.
class HashSlots {
 public:
  /// Makes room for `count` hashes from `first` to `last`. That range follows the one before, and
  /// is not the whole hash space.
  void next_slice(Id first, Id last, std::size_t count) {
    first_ = first;
    span_ = last - first;
    if (4 * count < slots_.size() && filler_ - first > span_) return;
    filler_ = first - 1;
    slots_.assign(std::max(std::bit_ceil(4 * count + 2), slots_.size()), filler_);
    shift_ = 64 - std::countr_zero(slots_.size());
  }
  std::size_t capacity() const { return slots_.size(); }

  /// Adds `hashes`, and calls visit(slot, is_new) for each.
  template <class Visitor>
  void insert(HashRun hashes, Visitor visit) {
    Id* const slots = slots_.data();
    const std::size_t mask = slots_.size() - 1;
    const Id secret = secret_, first = first_, span = span_;
    const int shift = shift_;
    for (const Id hash : hashes) {
      std::size_t slot = hash * secret >> shift;
      // One branch for "taken by another", since "new" and "seen" alternate unpredictably.
      while ((slots[slot] - first <= span) > (slots[slot] == hash)) slot = (slot + 1) & mask;
      visit(slot, slots[slot] != hash);
      slots[slot] = hash;
    }
  }

 private:
  /// Clients can choose their hashes. They cannot know this, which scatters them.
  const Id secret_ = table_hash("hash slots") | 1;
  std::vector<Id> slots_;
  int shift_ = 0;
  Id first_ = 0;
  Id span_ = 0;
  /// What the slots hold that were never used.
  Id filler_ = 0;
};

/// Each slice costs a visit to every list, so it takes several hashes from each: fewer where the
/// table would otherwise outgrow the lists themselves.
std::size_t hashes_per_slice(std::size_t lists) {
  return std::max(std::clamp<std::size_t>(32 * lists, 2000, 500'000), 4 * lists);
}

/// Calls `visit` for each slice with every list's part of it, and with `table` empty and big
/// enough.
void for_each_slice(std::vector<HashRun> lists, HashSlots& table,
                    FunctionRef<void(std::span<const HashRun>)> visit) {
  std::size_t total = 0;
  for (const HashRun list : lists) total += list.size();
  const std::size_t slices = total / hashes_per_slice(lists.size()) + 2;
  const Id width = UINT64_MAX / slices;

  std::vector<HashRun> parts(lists.size());
  for (std::size_t slice = 1; slice <= slices; ++slice) {
    const Id limit = width * slice;
    std::size_t size = 0;
    for (std::size_t i = 0; i < lists.size(); ++i) {
      const Id* const from = slice == 1 ? lists[i].data() : parts[i].data() + parts[i].size();
      const std::size_t stop = slice == slices ? lists[i].size() : position_of(lists[i], limit);
      parts[i] = {from, lists[i].data() + stop};
      size += parts[i].size();
    }
    table.next_slice(limit - width, slice == slices ? UINT64_MAX : limit - 1, size);
    visit(parts);
  }
}

}  // namespace

std::uint64_t count_hashes(BucketList buckets) {
  if (buckets.size() == 1) return buckets[0]->hashes()->size();
  std::vector<HashRun> lists;
  lists.reserve(buckets.size());
  for (const Bucket* bucket : buckets) lists.emplace_back(*bucket->hashes());

  std::uint64_t count = 0;
  HashSlots table;
  for_each_slice(std::move(lists), table, [&](std::span<const HashRun> parts) {
    std::uint32_t added = 0;
    for (const HashRun part : parts) {
      table.insert(part, [&](std::size_t, bool is_new) { added += is_new ? 1 : 0; });
    }
    count += added;
  });
  return count;
}

// A window counts an id at its first occurrence there. So an occurrence counts for the windows that
// hold its bucket but not the previous occurrence, and those are consecutive.
std::vector<std::uint64_t> count_hash_windows(BucketList buckets, std::span<const Window> windows) {
  struct Stay {
    std::uint32_t enters;  ///< the first window that holds a bucket
    std::uint32_t leaves;  ///< the first one after it that does not
  };
  std::vector<HashRun> lists;
  std::vector<Stay> stays;
  std::vector<std::uint64_t> steps(windows.size() + 1);  // from each count to the next, modulo 2^64
  Stay stay{};
  for (std::size_t i = 0; i < buckets.size(); ++i) {
    while (stay.enters < windows.size() && windows[stay.enters].stop <= i) ++stay.enters;
    while (stay.leaves < windows.size() && windows[stay.leaves].first <= i) ++stay.leaves;
    if (stay.enters == stay.leaves) continue;
    steps[stay.leaves] -= lists.emplace_back(*buckets[i]->hashes()).size();
    stays.push_back(stay);
  }

  HashSlots table;
  std::vector<std::uint32_t> counted_until;
  for_each_slice(std::move(lists), table, [&](std::span<const HashRun> parts) {
    counted_until.resize(table.capacity());
    auto next_stay = stays.begin();
    for (const HashRun& part : parts) {
      table.insert(part, [&, current = *next_stay++](std::size_t slot, bool is_new) {
        ++steps[std::max(current.enters, counted_until[slot] * !is_new)];
        counted_until[slot] = current.leaves;
      });
    }
  });

  steps.pop_back();
  for (std::size_t i = 1; i < steps.size(); ++i) steps[i] += steps[i - 1];
  return steps;
}

}  // namespace cardis::types::uv
