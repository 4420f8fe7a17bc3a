#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "cardis/types/hll/hash.h"
#include "cardis/types/hll/registers.h"
#include "types/hll/header.h"

/// The body of a dense sketch is its registers, packed. Once it has been counted, it keeps the
/// histogram of its registers in the annex.
namespace cardis::types::hll::dense {

using KeptHistogram = std::array<std::uint16_t, 64>;

inline const std::uint8_t* body(std::string_view sketch) { return bytes_of(sketch) + kHeaderSize; }

inline void raise(LazyEdit& sketch, Slot slot) {
  const std::uint8_t old_rank = get_packed(body(sketch.read().view()), slot.index);
  if (old_rank >= slot.rank) return;
  String& changed = sketch.write();
  set_packed(writable_bytes_of(changed) + kHeaderSize, slot.index, slot.rank);
  if (changed.annex_tag() == kHistogramAnnex) {
    auto* kept = reinterpret_cast<std::uint16_t*>(changed.annex());
    --kept[old_rank];
    ++kept[slot.rank];
  }
}

/// Makes any sketch a dense one that holds `registers`, keeping the rest of its header.
void assign(String& sketch, std::span<const std::uint8_t, kRegisters> registers);
void assign_zeros(String& sketch);
/// Raises a dense sketch to cover the bodies of others.
void merge(String& sketch, std::span<const std::uint8_t* const> bodies);

Histogram histogram(const String& sketch);
/// `current` must be histogram(sketch).
void keep_histogram(String& sketch, const Histogram& current);

}  // namespace cardis::types::hll::dense
