#include "cardis/store/table.h"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "cardis/base/prefetch.h"
#include "cardis/base/random.h"

namespace cardis::store {
namespace {

constexpr std::uint32_t kSmallestTable = 4;
constexpr std::size_t kMostEighthsFull = 5;

/// A sweep reads every slot, so a table waits a millisecond per this many before the next one.
constexpr Millis kSlotsPerSweepMilli = 4;

/// Four sizes to each doubling: those that the allocator offers. It keeps tables at least half
/// full.
std::uint32_t next_capacity(std::uint32_t capacity) {
  return std::max(capacity + std::bit_floor(capacity) / 4, kSmallestTable);
}

}  // namespace

Table::~Table() {
  for (const Slot& slot : std::span(slots_.get(), capacity_)) Entry::Owner owner(slot.entry);
}

void Table::swap(Table& other) noexcept {
  std::swap(slots_, other.slots_);
  std::swap(capacity_, other.capacity_);
  std::swap(size_, other.size_);
  std::swap(volatile_size_, other.volatile_size_);
  std::swap(next_sweep_, other.next_sweep_);
  std::swap(charged_, other.charged_);
}

void Table::reserve(std::size_t count) {
  std::uint32_t capacity = capacity_;
  while (count > capacity * kMostEighthsFull / 8) capacity = next_capacity(capacity);
  if (capacity != capacity_) resize(capacity);
}

Entry& Table::insert(std::uint32_t position, Entry::Owner entry) {
  reserve(size() + 1);
  place({.entry = entry.get(), .position = position});
  size_ += 1;
  return *entry.release();
}

Entry::Owner Table::extract(std::uint32_t position, const Entry& entry) {
  auto hole = static_cast<std::size_t>(&slot_of(position, entry) - slots_.get());
  Entry::Owner owner(slots_[hole].entry);
  for (std::size_t i = wrap(hole + 1); slots_[i].entry != nullptr; i = wrap(i + 1)) {
    const bool probed_past_hole = distance(home(slots_[i].position), i) >= distance(hole, i);
    if (probed_past_hole) slots_[std::exchange(hole, i)] = slots_[i];
  }
  slots_[hole] = {};
  size_ -= 1;
  volatile_size_ -= entry.has_deadline() ? 1 : 0;
  if (capacity_ >= 2 * kSmallestTable && size_ < capacity_ / 5) resize(capacity_ / 2);
  return owner;
}

void Table::set_deadline(std::uint32_t position, Entry& entry, Millis deadline) {
  if (entry.deadline_ == deadline) return;
  volatile_size_ -= entry.has_deadline() ? 1 : 0;
  entry.deadline_ = deadline;
  std::uint32_t due_second = kNever;
  if (entry.has_deadline()) {
    volatile_size_ += 1;
    due_second = static_cast<std::uint32_t>(std::clamp<Millis>(deadline / 1000, 0, kNever - 1));
    if (deadline < next_sweep_) next_sweep_ = deadline;
  }
  slot_of(position, entry).due_second = due_second;
}

std::uint64_t Table::scan(std::uint64_t from, std::size_t slots,
                          FunctionRef<void(Entry&)> visit) const {
  if (size_ == 0) return kEnd;
  const std::size_t first = home(static_cast<std::uint32_t>(from));
  const std::size_t last = first + std::clamp<std::size_t>(slots, 1, capacity_ - first);
  const std::uint64_t to = (last * kEnd + capacity_ - 1) / capacity_;

  // An entry lies at or after its home slot, with no empty slot between. Counting `i` on past the
  // end of the array tells one that wrapped around from one that belongs at the start.
  constexpr std::size_t kPrefetchDistance = 16;
  for (std::size_t i = first; i < last || slots_[wrap(i)].entry != nullptr; ++i) {
    if (i + kPrefetchDistance < capacity_) prefetch_line(slots_[i + kPrefetchDistance].entry);
    const Slot& slot = slots_[wrap(i)];
    if (slot.entry == nullptr || slot.position < from || slot.position >= to) continue;
    const std::size_t start = home(slot.position);
    if (start + distance(start, wrap(i)) == i) visit(*slot.entry);
  }
  return to;
}

const Entry* Table::sample(bool volatile_only) const {
  if ((volatile_only ? volatile_size_ : size_) == 0) return nullptr;
  for (std::size_t i = random_below(capacity_);; i = wrap(i + 1)) {
    const Slot& slot = slots_[i];
    if (slot.entry != nullptr && (!volatile_only || slot.due_second != kNever)) return slot.entry;
  }
}

void Table::collect_expired(Millis now, std::vector<const Entry*>& expired) {
  Millis earliest = kNoSweep;
  for (const Slot& slot : std::span(slots_.get(), capacity_)) {
    if (slot.due_second == kNever) continue;
    if (const Millis not_before = Millis{slot.due_second} * 1000; not_before > now) {
      earliest = std::min(earliest, not_before);
    } else if (slot.entry->expired(now)) {
      expired.push_back(slot.entry);
    } else {
      earliest = std::min(earliest, slot.entry->deadline());
    }
  }
  next_sweep_ = std::max(earliest, now + capacity_ / kSlotsPerSweepMilli);
}

Table::Slot& Table::slot_of(std::uint32_t position, const Entry& entry) const {
  return *probe(position, [&](const Entry* candidate) { return candidate == &entry; });
}

void Table::place(const Slot& slot) {
  std::size_t i = home(slot.position);
  while (slots_[i].entry != nullptr) i = wrap(i + 1);
  slots_[i] = slot;
}

void Table::resize(std::uint32_t capacity) {
  const auto old_slots = std::exchange(slots_, std::make_unique<Slot[]>(capacity));
  const std::size_t old_capacity = std::exchange(capacity_, capacity);
  for (const Slot& slot : std::span(old_slots.get(), old_capacity)) {
    if (slot.entry != nullptr) place(slot);
  }
}

}  // namespace cardis::store
