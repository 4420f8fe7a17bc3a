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

std::size_t sketch_size(int precision) { return hll::packed_size(std::size_t{1} << precision); }

void raise_packed(Bucket::Sketch& sketch, hll::Slot slot) {
  if (hll::get_packed(sketch.data(), slot.index) < slot.rank) {
    hll::set_packed(sketch.data(), slot.index, slot.rank);
  }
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

Bucket::Bucket(Interval span, int precision)
    : span_(span),
      precision_(precision),
      content_(precision == kExact ? Content(Roaring()) : Content(Hashes())) {}

Bucket::Bucket(Interval span, int precision, Content content)
    : span_(span), precision_(precision), content_(std::move(content)) {
  const auto require = [](bool condition, const char* fault) {
    if (!condition) throw InvalidInput(std::string("a counter's bucket ") + fault);
  };
  require((precision == kExact) == (numbers() != nullptr), "is of the wrong kind");
  if (const Roaring* ids = numbers()) {
    require(!ids->empty(), "is empty");
  } else if (const Hashes* ids_hashed = hashes()) {
    require(!ids_hashed->empty(), "is empty");
    require(ids_hashed->size() <= max_hashes(precision), "has too many hashes");
    require(std::adjacent_find(ids_hashed->begin(), ids_hashed->end(), std::greater_equal()) ==
                ids_hashed->end(),
            "has hashes out of order");
  } else {
    require(sketch()->size() == sketch_size(precision), "has a sketch of the wrong size");
    const hll::Histogram histogram = hll::histogram_of(unpacked());
    require(histogram[0] < 1U << precision, "is empty");
    require(std::all_of(histogram.begin() + hll::max_rank(precision) + 1, histogram.end(),
                        std::logical_not()),
            "has an impossible register");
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
    } else {
      std::get<Roaring>(content_).add(id);
    }
  }
}

void Bucket::add_hash(Hashes& hashes, Id id) {
  const std::size_t position = position_of(hashes, id);
  if (position < hashes.size() && hashes[position] == id) return;
  const std::size_t limit = max_hashes(precision_);
  if (hashes.size() == limit) {
    become_sketch(unpacked());
    raise_packed(std::get<Sketch>(content_), hll::slot_of(id, precision_));
    return;
  }
  // A bucket stops growing when its time is over, and keeps its spare room for good.
  if (hashes.size() == hashes.capacity()) {
    hashes.reserve(std::min(limit, hashes.size() + hashes.size() / 4 + 2));
  }
  hashes.insert(hashes.begin() + static_cast<std::ptrdiff_t>(position), id);
}

bool Bucket::covers(std::span<const std::uint8_t> registers) const {
  return sketch() != nullptr &&
         std::equal(registers.begin(), registers.end(), unpacked().begin(), std::less_equal());
}

void Bucket::merge(std::span<const std::uint8_t> registers) {
  std::vector<std::uint8_t> merged(registers.begin(), registers.end());
  raise(merged);
  become_sketch(merged);
}

void Bucket::raise(std::span<std::uint8_t> registers) const {
  const int precision = std::countr_zero(registers.size());
  if (const Hashes* sorted = hashes()) {
    for (const Id id : *sorted) {
      const hll::Slot slot = hll::slot_of(id, precision);
      registers[slot.index] = std::max(registers[slot.index], slot.rank);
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
  return sketch() ? sketch()->capacity() : numbers()->memory_usage();
}

void Bucket::become_sketch(std::span<const std::uint8_t> registers) {
  hll::pack(registers, content_.emplace<Sketch>(sketch_size(precision_)).data());
}

std::vector<std::uint8_t> Bucket::unpacked() const {
  std::vector<std::uint8_t> registers(std::size_t{1} << precision_);
  raise(registers);
  return registers;
}

}  // namespace cardis::types::uv
