#include "cardis/types/uv/bucket.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "cardis/base/error.h"
#include "cardis/base/prefetch.h"
#include "cardis/base/text.h"
#include "cardis/types/hll/registers.h"
#include "types/uv/scanner.h"
#include "types/uv/sorted_hashes.h"

namespace cardis::types::uv {
namespace {

constexpr std::size_t kMaxExactHashes = 1024;
constexpr std::size_t kMaxSparseRegisters = 2048;

std::size_t sketch_size(int precision) { return hll::packed_size(std::size_t{1} << precision); }

void raise_unpacked(std::span<std::uint8_t> registers, hll::Slot slot) {
  registers[slot.index] = std::max(registers[slot.index], slot.rank);
}

void raise_packed(Bucket::Sketch& sketch, hll::Slot slot) {
  if (hll::get_packed(sketch.data(), slot.index) < slot.rank) {
    hll::set_packed(sketch.data(), slot.index, slot.rank);
  }
}

/// A packed sketch has more registers set than this, however it came about.
std::size_t too_few_to_pack(int precision) { return Bucket::max_hashes(precision) / 2; }

std::uint32_t to_entry(hll::Slot slot) { return slot.index << 8 | slot.rank; }
hll::Slot to_slot(std::uint32_t entry) { return {entry >> 8, static_cast<std::uint8_t>(entry)}; }
std::uint32_t index_of(std::uint32_t entry) { return to_slot(entry).index; }

/// The shortest hash that has this slot. It has the right slot at every lower precision too.
Id hash_with(hll::Slot slot, int precision) {
  const bool rest_is_zero = slot.rank == hll::max_rank(precision);
  return slot.index | (rest_is_zero ? 0 : Id{1} << (precision + slot.rank - 1));
}

/// A bucket stops growing when its time is over and keeps its spare room for good, so this leaves
/// less of it than a vector would.
template <class Element>
void insert_frugally(std::vector<Element>& elements, std::size_t position, Element element,
                     std::size_t limit) {
  if (elements.size() == elements.capacity()) {
    elements.reserve(std::min(limit, elements.size() + elements.size() / 4 + 2));
  }
  elements.insert(elements.begin() + static_cast<std::ptrdiff_t>(position), element);
}

void require_of_bucket(bool condition, const char* fault) {
  if (!condition) throw InvalidInput(std::string("a counter's bucket ") + fault);
}

void check_hashes(const Bucket::Hashes& hashes, int precision) {
  require_of_bucket(!hashes.empty(), "is empty");
  require_of_bucket(hashes.size() <= Bucket::max_hashes(precision), "has too many hashes");
  require_of_bucket(std::ranges::adjacent_find(hashes, std::greater_equal()) == hashes.end(),
                    "has hashes out of order");
}

void check_sparse_sketch(const Bucket::SparseSketch& entries, int precision) {
  require_of_bucket(!entries.empty(), "is empty");
  require_of_bucket(entries.size() <= Bucket::max_sparse(precision), "lists too many registers");
  require_of_bucket(
      std::ranges::adjacent_find(entries, std::greater_equal(), index_of) == entries.end(),
      "has registers out of order");
  const auto is_possible = [&](hll::Slot slot) {
    return slot.index < 1U << precision && slot.rank > 0 && slot.rank <= hll::max_rank(precision);
  };
  require_of_bucket(std::ranges::all_of(entries, is_possible, to_slot),
                    "has an impossible register");
}

/// Returns how many are set.
std::size_t check_registers(std::span<const std::uint8_t> registers, int precision) {
  const hll::Histogram histogram = hll::histogram_of(registers);
  require_of_bucket(histogram[0] < registers.size(), "is empty");
  require_of_bucket(std::ranges::all_of(std::span(histogram).subspan(hll::max_rank(precision) + 1),
                                        std::logical_not()),
                    "has an impossible register");
  return registers.size() - histogram[0];
}

}  // namespace

Id to_id(std::string_view text, int precision) {
  if (precision != kExact) return hll::hash(text);
  if (const auto number = parse_integer<Id>(text)) return *number;
  throw InvalidInput("an EXACT counter takes unsigned 64-bit integers, not " + excerpt(text) +
                     ": DICT.ID turns other ids into those");
}

void fold_registers(std::span<std::uint8_t> registers, std::span<const std::uint8_t> source) {
  // The index bits that are given up become the first bits of the rank. If one is set it decides
  // the rank; if none is, they add to it.
  const int given_up = std::countr_zero(source.size() / registers.size());
  const std::size_t size = registers.size();
  std::uint8_t* const out = registers.data();
  for (std::size_t part = 0; part < source.size() / size; ++part) {
    const std::uint8_t* const in = source.data() + part * size;
    const std::uint8_t kept = part == 0 ? 0xff : 0;
    const auto added = static_cast<std::uint8_t>(part == 0 ? given_up : std::countr_zero(part) + 1);
    for (std::size_t i = 0; i < size; ++i) {
      out[i] = std::max(out[i], static_cast<std::uint8_t>(in[i] == 0 ? 0 : (in[i] & kept) + added));
    }
  }
}

std::size_t Bucket::max_hashes(int precision) {
  return std::min(kMaxExactHashes, sketch_size(precision) / sizeof(Id));
}

std::size_t Bucket::max_sparse(int precision) {
  return std::min(kMaxSparseRegisters, (std::size_t{1} << precision) / 8);
}

Bucket::Bucket(Interval span, int precision)
    : span_(span),
      precision_(precision),
      content_(precision == kExact ? Content(Roaring()) : Content(Hashes())) {}

Bucket::Bucket(Interval span, int precision, Content content)
    : span_(span), precision_(precision), content_(std::move(content)) {
  require_of_bucket((precision == kExact) == (numbers() != nullptr), "is of the wrong kind");
  if (numbers()) {
    require_of_bucket(!numbers()->empty(), "is empty");
  } else if (hashes()) {
    check_hashes(*hashes(), precision);
  } else if (sparse_sketch()) {
    check_sparse_sketch(*sparse_sketch(), precision);
  } else {
    require_of_bucket(sketch()->size() == sketch_size(precision), "has a sketch of the wrong size");
    const std::vector<std::uint8_t> registers = unpacked();
    const std::size_t set = check_registers(registers, precision);
    if (set <= too_few_to_pack(precision)) become_sketch(registers, set);
  }
}

bool Bucket::covers(Id id) const {
  if (const Sketch* packed = sketch()) {
    const hll::Slot slot = hll::slot_of(id, precision_);
    return hll::get_packed(packed->data(), slot.index) >= slot.rank;
  }
  if (const Hashes* sorted = hashes()) {
    const std::size_t position = position_of(*sorted, id);
    return position < sorted->size() && (*sorted)[position] == id;
  }
  if (const SparseSketch* entries = sparse_sketch()) {
    const std::uint32_t entry = to_entry(hll::slot_of(id, precision_));
    const auto found = std::ranges::lower_bound(*entries, entry);
    return found != entries->end() && index_of(*found) == index_of(entry);
  }
  return numbers()->contains(id);
}

void Bucket::prefetch(Id id) const {
  if (const Sketch* packed = sketch()) {
    prefetch_line(packed->data() + hll::packed_size(hll::slot_of(id, precision_).index));
  } else if (const Hashes* sorted = hashes()) {
    prefetch_line(sorted->data() + guess_position(*sorted, id));
  }
}

void Bucket::add(std::span<const Id> ids) {
  for (const Id id : ids) {
    if (auto* packed = std::get_if<Sketch>(&content_)) {
      raise_packed(*packed, hll::slot_of(id, precision_));
    } else if (auto* sorted = std::get_if<Hashes>(&content_)) {
      add_hash(*sorted, id);
    } else if (auto* entries = std::get_if<SparseSketch>(&content_)) {
      add_register(*entries, id);
    } else {
      std::get<Roaring>(content_).add(id);
    }
  }
}

void Bucket::add_hash(Hashes& hashes, Id id) {
  const std::size_t position = position_of(hashes, id);
  if (position < hashes.size() && hashes[position] == id) return;
  const std::size_t limit = max_hashes(precision_);
  if (hashes.size() == limit) return overflow(id);
  insert_frugally(hashes, position, id, limit);
}

void Bucket::add_register(SparseSketch& entries, Id id) {
  const hll::Slot slot = hll::slot_of(id, precision_);
  const auto found = std::ranges::lower_bound(entries, slot.index, {}, index_of);
  if (found != entries.end() && index_of(*found) == slot.index) {
    *found = std::max(*found, to_entry(slot));
    return;
  }
  const std::size_t limit = max_sparse(precision_);
  if (entries.size() == limit) return overflow(id);
  insert_frugally(entries, found - entries.begin(), to_entry(slot), limit);
}

void Bucket::overflow(Id id) {
  std::vector<std::uint8_t> registers = unpacked();
  raise_unpacked(registers, hll::slot_of(id, precision_));
  become_sketch(registers, too_few_to_pack(precision_));
}

bool Bucket::covers(std::span<const std::uint8_t> registers) const {
  return !is_exact() && std::ranges::equal(registers, unpacked(), std::less_equal());
}

void Bucket::merge(std::span<const std::uint8_t> registers) {
  std::vector<std::uint8_t> merged(registers.begin(), registers.end());
  raise(merged);
  become_sketch(merged, sketch() ? 0 : max_sparse(precision_));
}

void Bucket::raise(std::span<std::uint8_t> registers) const {
  const int precision = std::countr_zero(registers.size());
  if (const Hashes* sorted = hashes()) {
    for (const Id id : *sorted) raise_unpacked(registers, hll::slot_of(id, precision));
    return;
  }
  if (const SparseSketch* entries = sparse_sketch()) {
    const bool folds = precision != precision_;
    for (const std::uint32_t entry : *entries) {
      const hll::Slot slot = to_slot(entry);
      raise_unpacked(registers,
                     folds ? hll::slot_of(hash_with(slot, precision_), precision) : slot);
    }
    return;
  }
  if (precision == precision_) return hll::merge_packed(registers, sketch()->data());
  std::vector<std::uint8_t> own(std::size_t{1} << precision_);
  hll::merge_packed(own, sketch()->data());
  fold_registers(registers, own);
}

std::size_t Bucket::memory_usage() const {
  if (const Hashes* sorted = hashes()) return sorted->capacity() * sizeof(Id);
  if (const SparseSketch* entries = sparse_sketch())
    return entries->capacity() * sizeof(std::uint32_t);
  return sketch() ? sketch()->capacity() : numbers()->memory_usage();
}

void Bucket::become_sketch(std::span<const std::uint8_t> registers, std::size_t sparse_limit) {
  const std::size_t set = registers.size() - hll::histogram_of(registers)[0];
  if (set > sparse_limit) {
    return hll::pack(registers, content_.emplace<Sketch>(sketch_size(precision_)).data());
  }
  SparseSketch& entries = content_.emplace<SparseSketch>();
  entries.reserve(set);
  for (std::uint32_t index = 0; entries.size() < set; ++index) {
    if (registers[index] != 0) entries.push_back(to_entry({index, registers[index]}));
  }
}

std::vector<std::uint8_t> Bucket::unpacked() const {
  std::vector<std::uint8_t> registers(std::size_t{1} << precision_);
  raise(registers);
  return registers;
}

}  // namespace cardis::types::uv
