#include <algorithm>
#include <cstring>

#include "cardis/base/prefetch.h"
#include "types/bitmap/kernels.h"
#include "types/hll/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "types/bitmap/bitmap_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cardis::types::bitmap::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::size_t;
using std::uint64_t;

using Words = hn::ScalableTag<uint64_t>;
using Bytes = hn::ScalableTag<std::uint8_t>;
using Vector = hn::Vec<Words>;
constexpr Words kWords;
constexpr size_t kWidth = hn::MaxLanes(kWords) * sizeof(uint64_t);

// Bytes ask nothing of alignment or type. A whole vector must not go through memcpy, which GCC
// splits into halves for AVX2 at ten times the cost.
HWY_INLINE Vector load(const char* from, size_t size = kWidth) {
#if HWY_TARGET != HWY_SCALAR
  if (size == kWidth) {
    return hn::BitCast(kWords, hn::LoadU(Bytes(), reinterpret_cast<const std::uint8_t*>(from)));
  }
#endif
  Vector vector = hn::Zero(kWords);
  std::memcpy(static_cast<void*>(&vector), from, size);
  return vector;
}
HWY_INLINE void store(Vector vector, char* to, size_t size = kWidth) {
#if HWY_TARGET != HWY_SCALAR
  if (size == kWidth) {
    return hn::StoreU(hn::BitCast(Bytes(), vector), Bytes(), reinterpret_cast<std::uint8_t*>(to));
  }
#endif
  std::memcpy(to, &vector, size);
}

/// Prefetches what a loop that is now at `from` will read a little later. Hints cannot fault.
HWY_INLINE void prefetch_beyond(const char* from, size_t size) {
  constexpr std::uintptr_t kAhead = 1024;
  for (size_t line = 0; line < size; line += 64) {
    const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(from) + kAhead + line;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): pointer arithmetic may not leave the string
    prefetch_line(reinterpret_cast<const char*>(address));
  }
}

/// Adds three bits in each position: the sum replaces `ones`, and the carry is returned.
HWY_INLINE Vector add_bits(Vector& ones, Vector a, Vector b) {
  const Vector differ = hn::Xor(a, b);
  const Vector carry = hn::Or(hn::And(differ, ones), hn::AndNot(differ, a));
  ones = hn::Xor(differ, ones);
  return carry;
}

// Most CPUs need several instructions to count a vector's bits, so eight vectors are first summed
// into one of carries (Harley and Seal's method).
uint64_t count_ones_kernel(const char* bytes, size_t size) {
  Vector ones = hn::Zero(kWords);
  Vector twos = ones;
  Vector fours = ones;
  Vector total = ones;
  size_t at = 0;
  for (; at + 8 * kWidth <= size; at += 8 * kWidth) {
    Vector carries[4];
    HWY_UNROLL(4)
    for (size_t i = 0; i < 4; ++i) {
      const char* pair = bytes + at + 2 * i * kWidth;
      prefetch_beyond(pair, 2 * kWidth);
      carries[i] = add_bits(ones, load(pair), load(pair + kWidth));
    }
    const Vector low = add_bits(twos, carries[0], carries[1]);
    const Vector high = add_bits(twos, carries[2], carries[3]);
    total = hn::Add(total, hn::PopulationCount(add_bits(fours, low, high)));
  }
  for (const Vector& digit : {fours, twos, ones}) {
    total = hn::Add(hn::Add(total, total), hn::PopulationCount(digit));
  }
  for (; at + kWidth <= size; at += kWidth) {
    total = hn::Add(total, hn::PopulationCount(load(bytes + at)));
  }
  total = hn::Add(total, hn::PopulationCount(load(bytes + at, size - at)));
  return hn::GetLane(hn::SumOfLanes(kWords, total));
}

size_t leading_run_kernel(const char* bytes, size_t size, std::uint8_t byte) {
  const Vector wanted = hn::Set(kWords, byte * uint64_t{0x0101010101010101});
  size_t at = 0;
  while (at + kWidth <= size && hn::AllTrue(kWords, hn::Eq(load(bytes + at), wanted))) at += kWidth;
  while (at < size && static_cast<std::uint8_t>(bytes[at]) == byte) ++at;
  return at;
}

template <Gate kGate>
HWY_INLINE Vector through_gate(Vector a, Vector b) {
  if (kGate == Gate::kAnd) return hn::And(a, b);
  if (kGate == Gate::kOr) return hn::Or(a, b);
  return kGate == Gate::kXor ? hn::Xor(a, b) : hn::AndNot(b, a);
}

/// Folds `kCount` vectors of `size` bytes each, starting at `at`.
template <Gate kGate, size_t kCount>
HWY_INLINE void fold_vectors(Sources sources, char* out, size_t at, size_t size) {
  Vector folded[kCount];
  prefetch_beyond(sources[0] + at, kCount * size);
  for (size_t i = 0; i < kCount; ++i) folded[i] = load(sources[0] + at + i * kWidth, size);
  for (const char* source : sources.subspan(1)) {
    prefetch_beyond(source + at, kCount * size);
    for (size_t i = 0; i < kCount; ++i) {
      folded[i] = through_gate<kGate>(folded[i], load(source + at + i * kWidth, size));
    }
  }
  for (size_t i = 0; i < kCount; ++i) store(folded[i], out + at + i * kWidth, size);
}

template <Gate kGate>
void fold_through(Sources sources, char* out, size_t size) {
  size_t at = 0;
  for (; at + 4 * kWidth <= size; at += 4 * kWidth)
    fold_vectors<kGate, 4>(sources, out, at, kWidth);
  for (; at < size; at += kWidth)
    fold_vectors<kGate, 1>(sources, out, at, std::min(kWidth, size - at));
}

void fold_kernel(Gate gate, Sources sources, char* out, size_t size) {
  switch (gate) {
    case Gate::kAnd:
      return fold_through<Gate::kAnd>(sources, out, size);
    case Gate::kOr:
      return fold_through<Gate::kOr>(sources, out, size);
    case Gate::kXor:
      return fold_through<Gate::kXor>(sources, out, size);
    case Gate::kAndNot:
      return fold_through<Gate::kAndNot>(sources, out, size);
  }
}

}  // namespace
}  // namespace cardis::types::bitmap::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cardis::types::bitmap {

HWY_EXPORT(count_ones_kernel);
HWY_EXPORT(leading_run_kernel);
HWY_EXPORT(fold_kernel);

std::uint64_t count_ones(std::string_view bytes) {
  return HWY_DYNAMIC_DISPATCH(count_ones_kernel)(bytes.data(), bytes.size());
}

std::size_t leading_run(std::string_view bytes, std::uint8_t byte) {
  return HWY_DYNAMIC_DISPATCH(leading_run_kernel)(bytes.data(), bytes.size(), byte);
}

void fold(Gate gate, Sources sources, char* out, std::size_t size) {
  HWY_DYNAMIC_DISPATCH(fold_kernel)(gate, sources, out, size);
}

}  // namespace cardis::types::bitmap
#endif
