#include <cstring>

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
using Vector = hn::Vec<Words>;
constexpr Words kWords;
constexpr size_t kWidth = hn::MaxLanes(kWords) * sizeof(uint64_t);

// memcpy compiles to one unaligned move, and asks nothing of the bytes' alignment or type.
HWY_INLINE Vector load(const char* from, size_t size = kWidth) {
  Vector vector = hn::Zero(kWords);
  std::memcpy(static_cast<void*>(&vector), from, size);
  return vector;
}
HWY_INLINE void store(Vector vector, char* to, size_t size = kWidth) {
  std::memcpy(to, &vector, size);
}

/// Adds three bits in each position: the sum replaces `ones`, and the carry is returned.
HWY_INLINE Vector add_bits(Vector& ones, Vector a, Vector b) {
  const Vector differ = hn::Xor(a, b);
  const Vector carry = hn::Or(hn::And(a, b), hn::And(differ, ones));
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
  if (kGate == Gate::kXor) return hn::Xor(a, b);
  return kGate == Gate::kAndNot ? hn::AndNot(b, a) : hn::Not(a);
}

template <Gate kGate>
void apply_gate(const char* a, const char* b, char* out, size_t size) {
  size_t at = 0;
  HWY_UNROLL(4)
  for (; at < size - size % kWidth; at += kWidth) {
    store(through_gate<kGate>(load(a + at), load(b + at)), out + at);
  }
  if (const size_t rest = size - at; rest > 0) {
    store(through_gate<kGate>(load(a + at, rest), load(b + at, rest)), out + at, rest);
  }
}

void apply_kernel(Gate gate, const char* a, const char* b, char* out, size_t size) {
  switch (gate) {
    case Gate::kAnd:
      return apply_gate<Gate::kAnd>(a, b, out, size);
    case Gate::kOr:
      return apply_gate<Gate::kOr>(a, b, out, size);
    case Gate::kXor:
      return apply_gate<Gate::kXor>(a, b, out, size);
    case Gate::kAndNot:
      return apply_gate<Gate::kAndNot>(a, b, out, size);
    case Gate::kNotFirst:
      return apply_gate<Gate::kNotFirst>(a, b, out, size);
  }
}

}  // namespace
}  // namespace cardis::types::bitmap::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cardis::types::bitmap {

HWY_EXPORT(count_ones_kernel);
HWY_EXPORT(leading_run_kernel);
HWY_EXPORT(apply_kernel);

std::uint64_t count_ones(std::string_view bytes) {
  return HWY_DYNAMIC_DISPATCH(count_ones_kernel)(bytes.data(), bytes.size());
}

std::size_t leading_run(std::string_view bytes, std::uint8_t byte) {
  return HWY_DYNAMIC_DISPATCH(leading_run_kernel)(bytes.data(), bytes.size(), byte);
}

void apply(Gate gate, const char* a, const char* b, char* out, std::size_t size) {
  HWY_DYNAMIC_DISPATCH(apply_kernel)(gate, a, b, out, size);
}

}  // namespace cardis::types::bitmap
#endif
