// Merging and packing registers.

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "cardis/base/prefetch.h"
#include "cardis/types/hll/registers.h"
#include "types/hll/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "types/hll/merge_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cardis::types::hll::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::size_t;
using std::uint8_t;

using Bytes = hn::CappedTag<uint8_t, 64>;
using ByteVector = hn::Vec<Bytes>;
constexpr Bytes kBytes;
constexpr size_t kWidth = hn::MaxLanes(kBytes);

using Sources = std::span<const uint8_t* const>;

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

void merge_in_place_kernel(std::span<uint8_t> packed, Sources sources) {
  for (const uint8_t* source : sources) {
    for (size_t i = 0; i < packed.size() / 3 * 4; ++i) {
      set_packed(packed.data(), i, std::max(get_packed(packed.data(), i), get_packed(source, i)));
    }
  }
}

void pack_kernel(std::span<const uint8_t> registers, uint8_t* packed) {
  std::memset(packed, 0, packed_size(registers.size()));
  for (size_t i = 0; i < registers.size(); ++i) set_packed(packed, i, registers[i]);
}

#else

constexpr hn::Repartition<std::uint16_t, Bytes> kPairs;
constexpr hn::Repartition<std::uint32_t, Bytes> kQuads;
constexpr size_t kPackedWidth = packed_size(kWidth);
/// More sources at once would overrun the CPU's registers, and its tracking of streams.
constexpr size_t kMostInGroup = 8;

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

/// Gathers the low three bytes of each quad. Only the first kPackedWidth bytes of the result count.
HWY_INLINE ByteVector from_triples(hn::Vec<decltype(kQuads)> triples) {
  alignas(16) static constexpr uint8_t kToTriples[16] = {0,  1,  2,  4,  5, 6, 8, 9,
                                                         10, 12, 13, 14, 0, 0, 0, 0};
  const auto blocks =
      hn::TableLookupBytes(hn::BitCast(kBytes, triples), hn::LoadDup128(kBytes, kToTriples));
  // Indices must name a lane even where the result is not used.
  const auto from =
      hn::And(hn::BitCast(kQuads, hn::LoadU(hn::RebindToSigned<decltype(kQuads)>(), kGather)),
              hn::Set(kQuads, kWidth / 4 - 1));
  return hn::BitCast(
      kBytes, hn::TableLookupLanes(hn::BitCast(kQuads, blocks), hn::IndicesFromVec(kQuads, from)));
}

/// Writes the bytes that count, and no others.
HWY_INLINE void store_exactly(ByteVector packed, uint8_t* out) {
  uint8_t bytes[kWidth];
  hn::StoreU(packed, kBytes, bytes);
  std::memcpy(out, bytes, kPackedWidth);
}

/// The highest values seen so far for one vector's worth of registers. Each 16-bit pair holds two
/// registers. Masked, those compare correctly where they lie, so they are shifted only once for all
/// the sources.
struct PackedMaximum {
  /// A vector is wider than the bytes wanted; it is loaded from `kBack` bytes before them.
  template <size_t kBack, size_t kCount>
  HWY_INLINE static PackedMaximum of(const std::array<const uint8_t*, kCount>& sources, size_t at) {
    PackedMaximum highest = load<kBack>(sources[0] + at);
    HWY_UNROLL(9)
    for (size_t i = 1; i < kCount; ++i) {
      const PackedMaximum next = load<kBack>(sources[i] + at);
      highest = {hn::Max(highest.even, next.even), hn::Max(highest.odd, next.odd)};
    }
    return highest;
  }

  HWY_INLINE ByteVector bytes() const {
    const auto first_pair = hn::Or(even, hn::ShiftLeft<2>(odd));
    const auto second_pair = hn::Or(hn::ShiftRight<4>(even), hn::ShiftRight<2>(odd));
    return hn::BitCast(kBytes, hn::OddEven(second_pair, first_pair));
  }

  HWY_INLINE ByteVector packed() const {
    const auto pairs = hn::BitCast(kQuads, hn::Or(even, odd));
    const auto second_pair = hn::And(hn::ShiftRight<8>(pairs), hn::Set(kQuads, 0xfff000));
    return from_triples(hn::OrAnd(second_pair, pairs, hn::Set(kQuads, 0xfff)));
  }

  template <size_t kBack>
  HWY_INLINE static PackedMaximum load(const uint8_t* packed) {
    const auto pairs = hn::BitCast(kPairs, to_pairs<kBack>(hn::LoadU(kBytes, packed - kBack)));
    return {hn::And(pairs, hn::BitCast(kPairs, hn::Set(kQuads, 0x03f0'003f))),
            hn::And(pairs, hn::BitCast(kPairs, hn::Set(kQuads, 0xfc00'0fc0)))};
  }

  hn::Vec<decltype(kPairs)> even;
  hn::Vec<decltype(kPairs)> odd;
};

// The two places that a merge can put its results, which come in order.

class ByteRaiser {
 public:
  static constexpr size_t kOwnSources = 0;
  HWY_INLINE explicit ByteRaiser(uint8_t* registers) : at_(registers) {}

  HWY_INLINE void begin(const PackedMaximum& highest) { put(highest); }
  HWY_INLINE void put(const PackedMaximum& highest) {
    hn::StoreU(hn::Max(highest.bytes(), hn::LoadU(kBytes, at_)), kBytes, at_);
    at_ += kWidth;
  }
  HWY_INLINE void finish() {}

 private:
  uint8_t* at_;
};

/// Writes over the first source. Each store spills into the next vector's bytes, so it is held back
/// until those have been read.
class PackedWriter {
 public:
  static constexpr size_t kOwnSources = 1;
  HWY_INLINE explicit PackedWriter(uint8_t* packed) : at_(packed), held_(hn::Zero(kBytes)) {}

  HWY_INLINE void begin(const PackedMaximum& highest) { held_ = highest.packed(); }
  HWY_INLINE void put(const PackedMaximum& highest) {
    hn::StoreU(held_, kBytes, at_);
    at_ += kPackedWidth;
    held_ = highest.packed();
  }
  HWY_INLINE void finish() { store_exactly(held_, at_); }

 private:
  uint8_t* at_;
  ByteVector held_;
};

/// Reads `kCount` sources of `size` bytes side by side. With their number fixed, their addresses
/// stay in the CPU's registers. At the two edges it loads no bytes but theirs.
template <class Sink, size_t kCount>
void merge_group(uint8_t* out, const uint8_t* const* group, size_t size) {
  constexpr size_t kStep = 2 * kPackedWidth;
  constexpr size_t kFetchAhead = 320;
  std::array<const uint8_t*, Sink::kOwnSources + kCount> sources{out};
  std::copy_n(group, kCount, sources.begin() + Sink::kOwnSources);
  const size_t last = size - kPackedWidth;

  Sink sink(out);
  sink.begin(PackedMaximum::of<0>(sources, 0));
  for (size_t at = kPackedWidth; at < last; at += kStep) {
    const size_t ahead = std::min(at + kFetchAhead, size - kStep);
    for (const uint8_t* source : sources) {
      for (size_t line = 0; line < kStep; line += 64) prefetch_line(source + ahead + line);
    }
    sink.put(PackedMaximum::of<4>(sources, at));
    sink.put(PackedMaximum::of<4>(sources, at + kPackedWidth));
  }
  sink.put(PackedMaximum::of<kWidth - kPackedWidth>(sources, last));
  sink.finish();
}

template <class Sink, size_t... kLess>
void merge_groups(uint8_t* out, Sources sources, size_t size, std::index_sequence<kLess...>) {
  static constexpr std::array kByCount{&merge_group<Sink, kLess + 1>...};
  while (!sources.empty()) {
    const size_t count = std::min(sources.size(), kByCount.size());
    kByCount[count - 1](out, sources.data(), size);
    sources = sources.subspan(count);
  }
}

void merge_packed_kernel(std::span<uint8_t> registers, Sources sources) {
  merge_groups<ByteRaiser>(registers.data(), sources, packed_size(registers.size()),
                           std::make_index_sequence<kMostInGroup>());
}

void merge_in_place_kernel(std::span<uint8_t> packed, Sources sources) {
  merge_groups<PackedWriter>(packed.data(), sources, packed.size(),
                             std::make_index_sequence<kMostInGroup>());
}

HWY_INLINE ByteVector pack_vector(const uint8_t* registers) {
  const auto pairs = hn::BitCast(kPairs, hn::LoadU(kBytes, registers));
  const auto twelves = hn::BitCast(kQuads, hn::Or(hn::And(pairs, hn::Set(kPairs, 63)),
                                                  hn::ShiftLeft<6>(hn::ShiftRight<8>(pairs))));
  return from_triples(
      hn::OrAnd(hn::ShiftLeft<12>(hn::ShiftRight<16>(twelves)), twelves, hn::Set(kQuads, 0xfff)));
}

void pack_kernel(std::span<const uint8_t> registers, uint8_t* packed) {
  const size_t last = registers.size() - kWidth;
  for (size_t i = 0; i < last; i += kWidth, packed += kPackedWidth) {
    hn::StoreU(pack_vector(registers.data() + i), kBytes, packed);
  }
  store_exactly(pack_vector(registers.data() + last), packed);
}

#endif

}  // namespace
}  // namespace cardis::types::hll::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cardis::types::hll {

HWY_EXPORT(merge_packed_kernel);
HWY_EXPORT(merge_in_place_kernel);
HWY_EXPORT(merge_bytes_kernel);
HWY_EXPORT(pack_kernel);

void merge_packed(std::span<std::uint8_t> registers, std::span<const std::uint8_t* const> sources) {
  HWY_DYNAMIC_DISPATCH(merge_packed_kernel)(registers, sources);
}

void merge_in_place(std::span<std::uint8_t> packed, std::span<const std::uint8_t* const> sources) {
  HWY_DYNAMIC_DISPATCH(merge_in_place_kernel)(packed, sources);
}

void merge_bytes(std::span<std::uint8_t> registers, const std::uint8_t* source) {
  HWY_DYNAMIC_DISPATCH(merge_bytes_kernel)(registers, source);
}

void pack(std::span<const std::uint8_t> registers, std::uint8_t* packed) {
  HWY_DYNAMIC_DISPATCH(pack_kernel)(registers, packed);
}

}  // namespace cardis::types::hll
#endif
