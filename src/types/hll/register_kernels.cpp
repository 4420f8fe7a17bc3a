#include <algorithm>
#include <array>
#include <cstring>

#include "cardis/base/error.h"
#include "cardis/base/prefetch.h"
#include "cardis/base/text.h"
#include "cardis/types/hll/registers.h"
#include "types/hll/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "types/hll/register_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cardis::types::hll::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::size_t;
using std::uint8_t;
using Sources = std::span<const uint8_t* const>;

using Bytes = hn::CappedTag<uint8_t, 64>;
using ByteVector = hn::Vec<Bytes>;
constexpr Bytes kBytes;
constexpr size_t kWidth = hn::MaxLanes(kBytes);

std::int64_t target_kernel() { return HWY_TARGET; }

void merge_bytes_kernel(std::span<uint8_t> registers, const uint8_t* source) {
  for (size_t i = 0; i < registers.size(); i += kWidth) {
    uint8_t* out = registers.data() + i;
    hn::StoreU(hn::Max(hn::LoadU(kBytes, out), hn::LoadU(kBytes, source + i)), kBytes, out);
  }
}

#if HWY_TARGET == HWY_SCALAR

void merge_packed_kernel(std::span<uint8_t> registers, Sources sources) {
  for (const uint8_t* source : sources) {
    for (size_t i = 0; i < registers.size(); ++i) {
      registers[i] = std::max(registers[i], get_packed(source, i));
    }
  }
}

void pack_kernel(std::span<const uint8_t> registers, uint8_t* packed) {
  std::memset(packed, 0, packed_size(registers.size()));
  for (size_t i = 0; i < registers.size(); ++i) set_packed(packed, i, registers[i]);
}

Histogram histogram_kernel(std::span<const uint8_t> registers) {
  Histogram histogram{};
  for (const uint8_t value : registers) ++histogram[value];
  return histogram;
}

#else

constexpr hn::Repartition<std::uint16_t, Bytes> kPairs;
constexpr hn::Repartition<std::uint32_t, Bytes> kQuads;
constexpr size_t kPackedWidth = packed_size(kWidth);

// Bytes shuffle only within 16-byte blocks, so whole quads first carry 12 packed bytes to each.
constexpr std::array<std::int32_t, 16> spread_quads(int skipped) {
  std::array<std::int32_t, 16> from{};
  for (int i = 0; i < 16; ++i) from[i] = skipped + i / 4 * 3 + std::min(i % 4, 2);
  return from;
}
constexpr std::int32_t kGather[16] = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0};

/// Turns every three packed bytes, from byte `kSkipped` on, into two overlapping 16-bit pairs.
template <size_t kSkipped>
HWY_INLINE ByteVector to_pairs(ByteVector packed) {
  alignas(16) static constexpr uint8_t kToPairs[16] = {0, 1, 1, 2, 3, 4,  4,  5,
                                                       6, 7, 7, 8, 9, 10, 10, 11};
  const auto from = hn::LoadDup128(kBytes, kToPairs);
  if constexpr (kWidth == 32 && kSkipped == 4) {  // each of the two blocks has its bytes already
    const auto skip = hn::IfThenElseZero(hn::FirstN(kBytes, 16), hn::Set(kBytes, kSkipped));
    return hn::TableLookupBytes(packed, hn::Add(from, skip));
  } else {
    static constexpr auto kSpread = spread_quads(kSkipped / 4);
    const auto spread = hn::SetTableIndices(kQuads, kSpread.data());
    const auto blocks = hn::TableLookupLanes(hn::BitCast(kQuads, packed), spread);
    return hn::TableLookupBytes(hn::BitCast(kBytes, blocks), from);
  }
}

/// The highest values seen so far for one vector's worth of registers. Each 16-bit pair holds two
/// registers. Masked, those compare correctly where they lie, so they are shifted into bytes only
/// once for all the sources.
class PackedMaximum {
 public:
  HWY_INLINE PackedMaximum() : even_(hn::Zero(kPairs)), odd_(hn::Zero(kPairs)) {}

  /// A vector is wider than the bytes wanted; it is loaded from `kBack` bytes before them.
  template <size_t kBack>
  HWY_INLINE void include(const uint8_t* packed) {
    const auto pairs = hn::BitCast(kPairs, to_pairs<kBack>(hn::LoadU(kBytes, packed - kBack)));
    even_ = hn::Max(even_, hn::And(pairs, hn::BitCast(kPairs, hn::Set(kQuads, 0x03f0'003f))));
    odd_ = hn::Max(odd_, hn::And(pairs, hn::BitCast(kPairs, hn::Set(kQuads, 0xfc00'0fc0))));
  }

  HWY_INLINE void raise(uint8_t* registers) const {
    const auto first_pair = hn::Or(even_, hn::ShiftLeft<2>(odd_));
    const auto second_pair = hn::Or(hn::ShiftRight<4>(even_), hn::ShiftRight<2>(odd_));
    const auto bytes = hn::BitCast(kBytes, hn::OddEven(second_pair, first_pair));
    hn::StoreU(hn::Max(bytes, hn::LoadU(kBytes, registers)), kBytes, registers);
  }

 private:
  hn::Vec<decltype(kPairs)> even_;
  hn::Vec<decltype(kPairs)> odd_;
};

constexpr size_t kStep = 4 * kPackedWidth;

/// Merges four vectors' worth from each source. At an edge, it loads no bytes but those.
template <bool kAtEdge>
HWY_INLINE void merge_step(uint8_t* registers, Sources sources, size_t offset, size_t to_fetch) {
  PackedMaximum a, b, c, d;
  for (const uint8_t* source : sources) {
    for (size_t line = 0; line < kStep; line += 64) prefetch_line(source + to_fetch + line);
    a.include<kAtEdge ? 0 : 4>(source + offset);
    b.include<4>(source + offset + kPackedWidth);
    c.include<4>(source + offset + 2 * kPackedWidth);
    d.include<kAtEdge ? kWidth - kPackedWidth : 4>(source + offset + 3 * kPackedWidth);
  }
  registers += offset / 3 * 4;
  a.raise(registers);
  b.raise(registers + kWidth);
  c.raise(registers + 2 * kWidth);
  d.raise(registers + 3 * kWidth);
}

/// Reads all of `sources` side by side, in one pass over the registers.
void merge_group(std::span<uint8_t> registers, Sources sources) {
  constexpr size_t kFetchAhead = 768;
  const size_t last = packed_size(registers.size()) - kStep;
  merge_step<true>(registers.data(), sources, 0, std::min(kFetchAhead, last));
  for (size_t offset = kStep; offset < last; offset += kStep) {
    merge_step<false>(registers.data(), sources, offset, std::min(offset + kFetchAhead, last));
  }
  merge_step<true>(registers.data(), sources, last, last);
}

void merge_packed_kernel(std::span<uint8_t> registers, Sources sources) {
  constexpr size_t kMaxGroup = 16;  // more would overrun the CPU's tracking of streams
  for (size_t done = 0; done < sources.size(); done += kMaxGroup) {
    merge_group(registers, sources.subspan(done, std::min(kMaxGroup, sources.size() - done)));
  }
}

/// Only the first kPackedWidth bytes of the result count.
HWY_INLINE ByteVector pack_vector(const uint8_t* registers) {
  alignas(16) static constexpr uint8_t kToTriples[16] = {0,  1,  2,  4,  5, 6, 8, 9,
                                                         10, 12, 13, 14, 0, 0, 0, 0};
  const auto pairs = hn::BitCast(kPairs, hn::LoadU(kBytes, registers));
  const auto twelves = hn::BitCast(kQuads, hn::Or(hn::And(pairs, hn::Set(kPairs, 63)),
                                                  hn::ShiftLeft<6>(hn::ShiftRight<8>(pairs))));
  const auto triples = hn::Or(hn::And(twelves, hn::Set(kQuads, 0xfff)),
                              hn::ShiftLeft<12>(hn::ShiftRight<16>(twelves)));
  const auto blocks =
      hn::TableLookupBytes(hn::BitCast(kBytes, triples), hn::LoadDup128(kBytes, kToTriples));
  // Indices must name a lane even where the result is not used.
  const auto from =
      hn::And(hn::BitCast(kQuads, hn::LoadU(hn::RebindToSigned<decltype(kQuads)>(), kGather)),
              hn::Set(kQuads, kWidth / 4 - 1));
  return hn::BitCast(
      kBytes, hn::TableLookupLanes(hn::BitCast(kQuads, blocks), hn::IndicesFromVec(kQuads, from)));
}

void pack_kernel(std::span<const uint8_t> registers, uint8_t* packed) {
  const size_t last = registers.size() - kWidth;
  for (size_t i = 0; i < last; i += kWidth, packed += kPackedWidth) {
    hn::StoreU(pack_vector(registers.data() + i), kBytes, packed);
  }
  uint8_t tail[kWidth];
  hn::StoreU(pack_vector(registers.data() + last), kBytes, tail);
  std::memcpy(packed, tail, kPackedWidth);
}

/// Counts eight consecutive values at once. Each register becomes a byte with the bit of its value
/// set, and carry-save adders sum those bytes bit by bit (Harley and Seal's population count), so
/// that only one vector in sixteen has its bits counted.
class WindowCounter {
 public:
  static constexpr size_t kValues = 8;

  explicit WindowCounter(size_t lowest) : lowest_(hn::Set(kBytes, static_cast<uint8_t>(lowest))) {}

  HWY_INLINE std::array<std::uint32_t, kValues> count(std::span<const uint8_t> registers) {
    for (ByteVector& digit : digits_) digit = hn::Zero(kBytes);
    for (size_t i = 0; i < registers.size(); i += kWidth << kDigits) {
      tally(add<kDigits>(registers.data() + i), kDigits);
    }
    for (int digit = 0; digit < kDigits; ++digit) tally(digits_[digit], digit);
    return counts_;
  }

 private:
  static constexpr int kDigits = 4;

  /// Adds 2^kLevel vectors to the digits below kLevel, and returns the carry out of them.
  template <int kLevel>
  HWY_INLINE ByteVector add(const uint8_t* registers) {
    if constexpr (kLevel == 0) {
      alignas(16) static constexpr uint8_t kBit[16] = {1, 2, 4, 8, 16, 32, 64, 128};
      const auto offset = hn::Sub(hn::LoadU(kBytes, registers), lowest_);
      return hn::TableLookupBytes(hn::LoadDup128(kBytes, kBit),
                                  hn::Min(offset, hn::Set(kBytes, kValues)));
    } else {
      const ByteVector a = add<kLevel - 1>(registers);
      const ByteVector b = add<kLevel - 1>(registers + (kWidth << (kLevel - 1)));
      ByteVector& digit = digits_[kLevel - 1];
      const ByteVector either = hn::Xor(a, b);
      const ByteVector carry = hn::OrAnd(hn::And(a, b), either, digit);
      digit = hn::Xor(digit, either);
      return carry;
    }
  }

  HWY_INLINE void tally(ByteVector bits, int digit) {
#pragma GCC unroll 8
    for (size_t value = 0; value < kValues; ++value) {
      const auto set = hn::TestBit(bits, hn::Set(kBytes, static_cast<uint8_t>(1U << value)));
      counts_[value] += static_cast<std::uint32_t>(hn::CountTrue(kBytes, set) << digit);
    }
  }

  ByteVector lowest_;
  ByteVector digits_[kDigits];
  std::array<std::uint32_t, kValues> counts_{};
};

size_t lowest_value(std::span<const uint8_t> registers) {
  auto lowest = hn::Set(kBytes, 63);
  for (size_t i = 0; i < registers.size(); i += 2 * kWidth) {
    const uint8_t* at = registers.data() + i;
    lowest = hn::Min(lowest, hn::Min(hn::LoadU(kBytes, at), hn::LoadU(kBytes, at + kWidth)));
    if (i == 0 && !hn::AllFalse(kBytes, hn::Eq(lowest, hn::Zero(kBytes)))) return 0;
  }
  uint8_t lanes[kWidth];
  hn::StoreU(lowest, kBytes, lanes);
  return *std::min_element(lanes, lanes + kWidth);
}

/// Counts, one by one, the `remaining` registers of `lowest` and more.
void count_stragglers(const uint8_t* registers, size_t lowest, size_t remaining,
                      Histogram& histogram) {
  const hn::RebindToSigned<Bytes> signed_bytes;
  const auto counted = hn::Set(signed_bytes, static_cast<std::int8_t>(lowest - 1));
  for (; remaining > 0; registers += kWidth) {
    const auto values = hn::BitCast(signed_bytes, hn::LoadU(kBytes, registers));
    uint8_t mask[8] = {};
    hn::StoreMaskBits(signed_bytes, hn::Gt(values, counted), mask);
    for (auto bits = load_le<std::uint64_t>(mask); bits != 0; bits &= bits - 1, --remaining) {
      ++histogram[registers[std::countr_zero(bits)]];
    }
  }
}

/// Each value is half as common as the one before, so a window or two leave only a few registers.
Histogram histogram_kernel(std::span<const uint8_t> registers) {
  Histogram histogram{};
  size_t value = lowest_value(registers);
  size_t remaining = registers.size();
  while (remaining > registers.size() / 512 && value < histogram.size()) {
    for (const std::uint32_t count : WindowCounter(value).count(registers)) {
      if (value < histogram.size()) histogram[value++] = count;
      remaining -= count;
    }
  }
  count_stragglers(registers.data(), value, remaining, histogram);
  return histogram;
}

#endif

}  // namespace
}  // namespace cardis::types::hll::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cardis::types::hll {

HWY_EXPORT(target_kernel);
HWY_EXPORT(merge_packed_kernel);
HWY_EXPORT(merge_bytes_kernel);
HWY_EXPORT(histogram_kernel);
HWY_EXPORT(pack_kernel);

void merge_packed(std::span<std::uint8_t> registers, std::span<const std::uint8_t* const> sources) {
  HWY_DYNAMIC_DISPATCH(merge_packed_kernel)(registers, sources);
}

void merge_bytes(std::span<std::uint8_t> registers, const std::uint8_t* source) {
  HWY_DYNAMIC_DISPATCH(merge_bytes_kernel)(registers, source);
}

Histogram histogram_of(std::span<const std::uint8_t> registers) {
  return HWY_DYNAMIC_DISPATCH(histogram_kernel)(registers);
}

void pack(std::span<const std::uint8_t> registers, std::uint8_t* packed) {
  HWY_DYNAMIC_DISPATCH(pack_kernel)(registers, packed);
}

namespace {

/// Taken once, because asking makes Highway forget the choice of use_simd_target().
const std::vector<std::int64_t>& runnable_targets() {
  static const std::vector<std::int64_t> targets = hwy::SupportedAndGeneratedTargets();
  return targets;
}

}  // namespace

std::vector<std::string> simd_targets() {
  std::vector<std::string> names;
  for (const std::int64_t target : runnable_targets()) {
    names.push_back(to_lower(hwy::TargetName(target)));
  }
  return names;
}

std::string simd_target() {
  return to_lower(hwy::TargetName(HWY_DYNAMIC_DISPATCH(target_kernel)()));
}

void use_simd_target(std::string_view name) {
  std::string known;
  for (const std::int64_t target : runnable_targets()) {
    if (equals_ignoring_case(name, hwy::TargetName(target))) {
      return hwy::GetChosenTarget().Update(target);
    }
    known += " " + to_lower(hwy::TargetName(target));
  }
  throw InvalidInput(quote(name) + " is not among this CPU's instruction sets:" + known);
}

}  // namespace cardis::types::hll
#endif
