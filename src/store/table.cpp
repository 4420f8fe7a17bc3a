#include "cardis/store/table.h"

#include <algorithm>
#include <bit>
#include <memory>
#include <span>
#include <stdexcept>
#include <utility>

#include "cardis/base/prefetch.h"
#include "cardis/base/random.h"

namespace cardis::store {
namespace {

constexpr std::uint32_t kSmallestTable = 4;
constexpr std::size_t kMostSixteenthsFull = 11;

/// A sweep reads every entry that has a deadline, so a table waits a millisecond per this many
/// slots before the next one. That bounds all sweeps together to some two million reads a second.
constexpr Millis kSlotsPerSweepMilli = 2;

/// How many slots ahead a walk starts to fetch entries.
constexpr std::size_t kPrefetchDistance = 16;

/// Four sizes to each doubling, which keeps a growing table more than half full.
std::uint32_t next_capacity(std::uint32_t capacity) {
  return std::max(capacity + std::bit_floor(capacity) / 4, kSmallestTable);
}

}  // namespace

Table::~Table() {
  for (const Slot& slot : std::span(slots_, capacity_)) Entry::Owner owner(slot.entry());
  if (capacity_ > 0) free_block(block());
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
  while (count > capacity * kMostSixteenthsFull / 16) capacity = next_capacity(capacity);
  if (capacity != capacity_) resize(capacity);
}

std::size_t Table::compact() {
  if (capacity_ == 0 || !is_worth_moving(block())) return 0;
  resize(capacity_);
  return block().size;
}

Entry& Table::insert(std::uint32_t position, Entry::Owner entry) {
  const Slot slot(position, entry.get());
  if (slot.entry() != entry.get()) throw std::logic_error("an entry's address does not fit a slot");
  reserve(size() + 1);
  place(slot);
  size_ += 1;
  return *entry.release();
}

Entry::Owner Table::extract(std::uint32_t position, const Entry& entry) {
  auto hole = static_cast<std::size_t>(&slot_of(position, entry) - slots_);
  Entry::Owner owner(slots_[hole].entry());
  for (std::size_t i = wrap(hole + 1); !slots_[i].empty(); i = wrap(i + 1)) {
    const bool probed_past_hole = distance(home(slots_[i].position()), i) >= distance(hole, i);
    if (probed_past_hole) slots_[std::exchange(hole, i)] = slots_[i];
  }
  slots_[hole] = {};
  size_ -= 1;
  volatile_size_ -= entry.has_deadline() ? 1 : 0;
  if (capacity_ >= 2 * kSmallestTable && size_ < capacity_ / 5) resize(capacity_ / 2);
  return owner;
}

void Table::set_deadline(std::uint32_t position, Entry& entry, Millis deadline) {
  const bool had_deadline = entry.has_deadline();
  entry.deadline_ = deadline;
  if (entry.has_deadline() && deadline < next_sweep_) next_sweep_ = deadline;
  if (entry.has_deadline() == had_deadline) return;
  slot_of(position, entry).flip_volatile();
  volatile_size_ = had_deadline ? volatile_size_ - 1 : volatile_size_ + 1;
}

std::uint64_t Table::scan(std::uint64_t from, std::size_t slots,
                          FunctionRef<void(Entry&)> visit) const {
  if (size_ == 0) return kEnd;
  const std::size_t first = home(static_cast<std::uint32_t>(from));
  const std::size_t last = first + std::clamp<std::size_t>(slots, 1, capacity_ - first);
  const std::uint64_t to = (last * kEnd + capacity_ - 1) / capacity_;

  // An entry lies at or after its home slot, with no empty slot between. Counting `i` on past the
  // end of the array tells one that wrapped around from one that belongs at the start.
  for (std::size_t i = first; i < last || !slots_[wrap(i)].empty(); ++i) {
    if (i + kPrefetchDistance < capacity_) prefetch_line(slots_[i + kPrefetchDistance].entry());
    const Slot& slot = slots_[wrap(i)];
    if (slot.empty() || slot.position() < from || slot.position() >= to) continue;
    const std::size_t start = home(slot.position());
    if (start + distance(start, wrap(i)) == i) visit(*slot.entry());
  }
  return to;
}

const Entry* Table::sample(bool volatile_only, FunctionRef<bool(const Entry&)> eligible) const {
  if ((volatile_only ? volatile_size_ : size_) == 0) return nullptr;
  const std::size_t first = random_below(capacity_);
  for (std::size_t step = 0; step < capacity_; ++step) {
    const Slot& slot = slots_[wrap(first + step)];
    const bool is_candidate = volatile_only ? slot.is_volatile() : !slot.empty();
    if (is_candidate && eligible(*slot.entry())) return slot.entry();
  }
  return nullptr;
}

void Table::collect_expired(Millis now, std::vector<const Entry*>& expired) {
  Millis earliest = kNoSweep;
  for (std::size_t i = 0; i < capacity_; ++i) {
    const Slot ahead = slots_[std::min<std::size_t>(i + kPrefetchDistance, capacity_ - 1)];
    if (ahead.is_volatile()) prefetch_line(&ahead.entry()->deadline_);
    if (!slots_[i].is_volatile()) continue;
    const Entry* entry = slots_[i].entry();
    if (entry->expired(now)) {
      expired.push_back(entry);
    } else {
      earliest = std::min(earliest, entry->deadline());
    }
  }
  next_sweep_ = std::max(earliest, now + capacity_ / kSlotsPerSweepMilli);
}

Table::Slot& Table::slot_of(std::uint32_t position, const Entry& entry) const {
  return *probe(position, [&](const Entry* candidate) { return candidate == &entry; });
}

void Table::place(Slot slot) {
  std::size_t i = home(slot.position());
  while (!slots_[i].empty()) i = wrap(i + 1);
  slots_[i] = slot;
}

void Table::resize(std::uint32_t capacity) {
  const Block old_block = block();
  const std::span old_slots(slots_, capacity_);
  slots_ = BlockAllocator<Slot>().allocate(capacity);
  capacity_ = capacity;
  std::uninitialized_default_construct_n(slots_, capacity);
  for (const Slot slot : old_slots) {
    if (!slot.empty()) place(slot);
  }
  if (!old_slots.empty()) free_block(old_block);
}

}  // namespace cardis::store
