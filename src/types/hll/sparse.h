#pragma once

#include <cstdint>
#include <span>

#include "cardis/types/hll/hash.h"
#include "types/hll/header.h"

/// Changes to sparse sketches. The bytes depend on the order in which registers were raised, and
/// come out as Redis's do. Raising a register splits its run into the part before, a VAL of length
/// one and the part after. Then equal VALs are fused, but only within five steps of the run before.
namespace cardis::types::hll::sparse {

enum class Outcome { kDone, kNeedsDense, kCorrupt };

/// Changes nothing unless the outcome is kDone.
Outcome raise(LazyEdit& sketch, Slot slot, SparseLimit& limit);

/// Raises a sound sketch to `registers`, none of which is lower than its own, in ascending order.
/// Returns false, having raised some, if it must turn dense.
[[nodiscard]] bool raise_all(String& sketch, std::span<const std::uint8_t, kRegisters> registers,
                             SparseLimit& limit);

}  // namespace cardis::types::hll::sparse
