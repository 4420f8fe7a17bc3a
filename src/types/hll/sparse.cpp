#include "types/hll/sparse.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>
#include <utility>

#include "types/hll/runs.h"
#include "types/hll/skip_index.h"

namespace cardis::types::hll::sparse {
namespace {

constexpr std::size_t kIndexFromSize = 256;
constexpr int kFusingSteps = 5;
constexpr std::uint64_t kEachByte = 0x0101'0101'0101'0101;

/// A few encoded runs, held in a word. The sizes of zero runs are unpredictable, so they are
/// worked out without branches.
struct Code {
  static Code zeros(std::uint32_t length) {
    const std::uint32_t n = length - 1;
    const std::uint32_t wide = length > kMaxZeroLength;
    const std::uint32_t present = length > 0;
    const std::uint32_t xzero = 0x40 | n >> 8 | (n & 0xff) << 8;
    return {(n ^ ((n ^ xzero) & -wide)) & -present, present + wide};
  }
  static Code vals(std::uint8_t value, std::uint32_t length) {
    if (length == 0) return {};
    return {0x80 | (value - 1U) << 2 | (length - 1), 1};
  }
  Code operator+(Code next) const { return {bits | next.bits << (8 * size), size + next.size}; }

  std::uint64_t bits = 0;
  std::uint32_t size = 0;
};

/// What replaces `run` when the register `before` places into it is raised to `rank`.
Code split(Run run, std::uint32_t before, std::uint8_t rank) {
  const std::uint32_t after = run.length - before - 1;
  if (run.value == 0) return Code::zeros(before) + Code::vals(rank, 1) + Code::zeros(after);
  return Code::vals(run.value, before) + Code::vals(rank, 1) + Code::vals(run.value, after);
}

bool can_fuse(std::uint8_t left, std::uint8_t right) {
  return is_val(left) && left >> 2 == right >> 2 &&
         val_length(left) + val_length(right) <= kMaxValLength;
}

const SkipIndex* index_of(const String& sketch) {
  if (sketch.annex_tag() != kSkipIndexAnnex) return nullptr;
  return reinterpret_cast<const SkipIndex*>(sketch.annex());
}
SkipIndex* index_of(String& sketch) {
  return const_cast<SkipIndex*>(index_of(std::as_const(sketch)));
}

/// Replaces the run of `old_size` bytes at `offset`. Returns the eight bytes that then begin there,
/// with zeros beyond the end, because loading them straight after the move would stall.
std::uint64_t replace(String& sketch, std::uint32_t offset, std::size_t old_size, Code code) {
  // An XZERO that lacks its second byte still counts as two, so the code then loses its last.
  const std::size_t tail = sketch.size() - std::min(sketch.size(), offset + old_size);
  const std::size_t total = sketch.size() + code.size - old_size;
  sketch.resize_keeping_annex(total);
  std::uint8_t* at = writable_bytes_of(sketch) + offset;
  std::uint64_t window = code.bits;
  if (tail >= sizeof window) {
    window |= load_le<std::uint64_t>(at + old_size) << (8 * code.size);
    std::memmove(at + code.size, at + old_size, tail);
    store_le(at, window);
  } else {
    for (std::size_t i = 0; i < tail; ++i) {
      window |= std::uint64_t{at[old_size + i]} << (8 * i) << (8 * code.size);
    }
    if (tail > 0) std::memmove(at + code.size, at + old_size, tail);
    std::memcpy(at, &window, std::min<std::size_t>(code.size, total - offset));
  }
  if (SkipIndex* index = index_of(sketch)) {
    index->on_replace(offset, std::ptrdiff_t{code.size} - static_cast<std::ptrdiff_t>(old_size));
  }
  return window;
}

/// Whether any two neighbours look like VALs of one value, among a byte and the eight after it.
bool has_equal_vals(std::uint8_t first, std::uint64_t rest) {
  const std::uint64_t previous = rest << 8 | first;
  const std::uint64_t values_differ = ((previous ^ rest) & (0x7c * kEachByte)) + 0x7f * kEachByte;
  return (previous & rest & ~values_differ & (0x80 * kEachByte)) != 0;
}

void fuse(String& sketch, std::uint32_t offset, int steps) {
  std::uint8_t* bytes = writable_bytes_of(sketch);
  for (; steps > 0 && offset + 1 < sketch.size(); --steps) {
    if (!can_fuse(bytes[offset], bytes[offset + 1])) {
      offset += is_xzero(bytes[offset]) ? 2 : 1;
      continue;
    }
    if (SkipIndex* index = index_of(sketch)) index->on_fuse(offset, val_length(bytes[offset]));
    bytes[offset] += val_length(bytes[offset + 1]);
    std::memmove(bytes + offset + 1, bytes + offset + 2, sketch.size() - offset - 2);
    sketch.resize_keeping_annex(sketch.size() - 1);
  }
}

/// `window` is what replace() returned. Unless the edit was to the first run, the steps cannot get
/// past it without fusing, so a look at it nearly always saves taking them.
void fuse_around(String& sketch, Found edited, std::uint64_t window) {
  const std::uint32_t offset = edited.offset();
  if (offset == kHeaderSize) return fuse(sketch, offset, kFusingSteps);
  if (!has_equal_vals(bytes_of(sketch.view())[offset - 1], window)) return;
  if (edited.follows_val()) return fuse(sketch, offset - 1, kFusingSteps);
  fuse(sketch, offset, kFusingSteps - 1);  // the first step passes the zeros before
}

/// Calls `visit` for each register that differs from `old`, in order, until it returns false.
template <class Visit>
bool visit_changes(std::span<const std::uint8_t, kRegisters> registers, const Registers& old,
                   const Visit& visit) {
  for (std::uint32_t base = 0; base < kRegisters; base += 64) {
    std::uint64_t changed = 0;
    for (std::uint32_t at = 0; at < 64; at += 8) {
      const std::uint64_t difference =
          load_le<std::uint64_t>(&registers[base + at]) ^ load_le<std::uint64_t>(&old[base + at]);
      const std::uint64_t flags = (difference + 0x7f * kEachByte) & (0x80 * kEachByte);
      changed |= (flags * 0x0002'0408'1020'4081) >> 56 << at;  // gathers the eight flags
    }
    for (; changed != 0; changed &= changed - 1) {
      const std::uint32_t index = base + std::countr_zero(changed);
      if (!visit(Slot{index, registers[index]})) return false;
    }
  }
  return true;
}

/// raise_all() for a sketch that is one run of zeros. Every change then splits the last run, so
/// the body can be written from left to right.
bool fill(String& sketch, std::span<const std::uint8_t, kRegisters> registers, SparseLimit& limit) {
  static constexpr Registers kZeros{};
  std::array<std::uint8_t, kRegisters + 8> body;  // no run has more bytes than registers
  std::size_t size = 0;
  std::uint32_t next = 0;
  const auto append = [&](Code code) {
    store_le(&body[size], code.bits);
    size += code.size;
  };
  const bool fits = visit_changes(registers, kZeros, [&](Slot slot) {
    if (slot.rank > kMaxSparseValue) return false;
    const Code added = Code::zeros(slot.index - next) + Code::vals(slot.rank, 1);
    const std::size_t split_size = added.size + Code::zeros(kRegisters - slot.index - 1).size;
    const bool grows = split_size > Code::zeros(kRegisters - next).size;
    if (grows && !limit.allows(kHeaderSize + size + split_size)) return false;
    if (slot.index == next && size > 0 && can_fuse(body[size - 1], added.bits & 0xff)) {
      ++body[size - 1];
    } else {
      append(added);
    }
    next = slot.index + 1;
    return true;
  });
  if (!fits) return false;
  append(Code::zeros(kRegisters - next));
  sketch.resize(kHeaderSize);
  sketch.append({reinterpret_cast<const char*>(body.data()), size});
  return true;
}

}  // namespace

Outcome raise(LazyEdit& sketch, Slot slot, SparseLimit& limit) {
  if (slot.rank > kMaxSparseValue) return Outcome::kNeedsDense;
  const std::string_view bytes = sketch.read().view();
  const SkipIndex* index = index_of(sketch.read());
  const Found found = find_run(bytes, index ? index->before(slot.index) : Boundary{}, slot.index);
  if (!found) return Outcome::kCorrupt;
  const Run run = run_at(bytes, found.offset());
  if (run.value >= slot.rank) return Outcome::kDone;

  const Code code = split(run, slot.index - found.first(), slot.rank);
  if (code.size > run.size && !limit.allows(bytes.size() + code.size - run.size)) {
    return Outcome::kNeedsDense;
  }
  String& changed = sketch.write();
  fuse_around(changed, found, replace(changed, found.offset(), run.size, code));
  if (index == nullptr && changed.size() >= kIndexFromSize) {
    const SkipIndex built(changed.view());
    new (changed.attach_annex(kSkipIndexAnnex, sizeof built)) SkipIndex(built);
  }
  return Outcome::kDone;
}

bool raise_all(String& sketch, std::span<const std::uint8_t, kRegisters> registers,
               SparseLimit& limit) {
  if (run_at(sketch.view(), kHeaderSize).length == kRegisters)
    return fill(sketch, registers, limit);
  alignas(64) Registers old{};
  if (!merge_runs(old, sketch.view())) return false;
  const auto edit = [&]() -> String& { return sketch; };
  LazyEdit edited(sketch, edit);
  return visit_changes(registers, old,
                       [&](Slot slot) { return raise(edited, slot, limit) == Outcome::kDone; });
}

}  // namespace cardis::types::hll::sparse
