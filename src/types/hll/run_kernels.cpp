#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>

#include "types/hll/runs.h"
#include "types/hll/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "types/hll/run_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cardis::types::hll::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::size_t;
using std::uint16_t;
using std::uint32_t;
using std::uint8_t;

// A run at a time: right for any bytes, and slow because each run's kind is unpredictable.

HWY_NOINLINE Found find_run_plainly(std::string_view sketch, Boundary at,
                                                   uint32_t index) {
  bool follows_val = false;
  while (at.offset < sketch.size()) {
    const Run run = run_at(sketch, at.offset);
    if (index < at.first + run.length) return Found{at, follows_val};
    at = {at.offset + run.size, at.first + run.length};
    follows_val = run.value != 0;
  }
  return {};
}

/// Calls visit(end, byte) for each VAL at offset `from` or later, where `end` is the register after
/// its last. Returns whether the runs cover exactly the registers.
template <class Visit>
bool visit_vals_plainly(std::string_view sketch, Visit visit, size_t from) {
  uint32_t end = 0;
  for (size_t offset = kHeaderSize; offset < sketch.size();) {
    const Run run = run_at(sketch, offset);
    end += run.length;
    if (end > kRegisters) return false;
    if (run.value != 0 && offset >= from) visit(end, bytes_of(sketch)[offset]);
    offset += run.size;
  }
  return end == kRegisters;
}

#if HWY_TARGET == HWY_SCALAR

Found find_run_kernel(std::string_view sketch, Boundary from, uint32_t index) {
  return find_run_plainly(sketch, from, index);
}

template <class Visit>
bool visit_vals(std::string_view sketch, Visit visit) {
  return visit_vals_plainly(sketch, visit, kHeaderSize);
}

#else

constexpr hn::Full128<uint8_t> kBytes;
constexpr hn::Full128<std::int8_t> kSignedBytes;
constexpr hn::Full128<uint16_t> kSums;
using ByteVector = hn::Vec128<uint8_t>;
using SumVector = hn::Vec128<uint16_t>;
constexpr uint32_t kBlock = 16;

/// Bit i is set if byte i of `lanes`, which is 0 or 255, is.
HWY_INLINE uint32_t bits_of(ByteVector lanes) {
  uint8_t bits[8];
  hn::StoreMaskBits(kBytes, hn::MaskFromVec(lanes), bits);
  return load_le<uint16_t>(bits);
}

/// Decodes 16 bytes at a time, without a branch, into the number of registers that the runs cover
/// up to and including each byte.
///
/// The difficulty is that an XZERO's second byte can look like anything. But a byte is a second
/// byte if the one before looks like an XZERO and the one before that does not, as long as no three
/// in a row look like one. That takes two adjacent XZEROs, which only edited sketches have.
class BlockDecoder {
 public:
  struct Block {
    SumVector low_ends;   ///< for bytes 0 to 7; saturating
    SumVector high_ends;  ///< for bytes 8 to 15
    ByteVector vals;
    ByteVector seconds;
  };

  explicit BlockDecoder(uint32_t first) : covered_(hn::Set(kSums, static_cast<uint16_t>(first))) {}

  /// Bytes past the end of the sketch cover nothing.
  HWY_INLINE Block next(std::string_view sketch, size_t offset) {
    const size_t left = sketch.size() - offset;
    if (HWY_LIKELY(left >= kBlock)) {
      return decode(hn::LoadU(kBytes, bytes_of(sketch) + offset), hn::Set(kBytes, 255));
    }
    // Thanks to the header, a whole block can be loaded that ends where the sketch does.
    const auto last = hn::LoadU(kBytes, bytes_of(sketch) + sketch.size() - kBlock);
    const auto from = hn::Iota(kBytes, static_cast<uint8_t>(kBlock - left));
    const auto present = hn::VecFromMask(kBytes, hn::FirstN(kBytes, left));
    return decode(hn::And(hn::TableLookupBytes(last, hn::And(from, present)), present), present);
  }

  /// Whether all that has been decoded so far is right.
  HWY_INLINE bool reliable() const { return bits_of(ambiguous_) == 0; }
  HWY_INLINE uint32_t covered() const { return hn::GetLane(covered_); }

 private:
  HWY_INLINE Block decode(ByteVector bytes, ByteVector present) {
    const auto as_signed = hn::BitCast(kSignedBytes, bytes);
    const auto like_xzero = greater(as_signed, hn::Set(kSignedBytes, 63));
    const auto like_val = greater(hn::Zero(kSignedBytes), as_signed);
    const auto one_back = hn::CombineShiftRightBytes<15>(kBytes, like_xzero, like_xzero_);
    const auto two_back = hn::CombineShiftRightBytes<14>(kBytes, like_xzero, like_xzero_);
    like_xzero_ = like_xzero;
    ambiguous_ = hn::OrAnd(ambiguous_, like_xzero, hn::And(one_back, two_back));

    const auto seconds = hn::AndNot(two_back, one_back);
    const auto firsts = hn::AndNot(seconds, like_xzero);
    const auto vals = hn::AndNot(seconds, like_val);
    // An XZERO's first byte covers 256 n + 1 registers, and its second byte the rest.
    const auto ignored = hn::OrAnd(firsts, vals, hn::Set(kBytes, 0xfc));
    const auto units = hn::Sub(hn::AndNot(ignored, bytes), hn::AndNot(seconds, present));
    const auto multiples = hn::And(firsts, hn::And(bytes, hn::Set(kBytes, 63)));
    const SumVector low = accumulate(hn::ZipLower(kSums, units, multiples));
    const SumVector high = accumulate(hn::ZipUpper(kSums, units, multiples));
    return {low, high, vals, seconds};
  }

  HWY_INLINE SumVector accumulate(SumVector sums) {
    sums = hn::SaturatedAdd(sums, hn::ShiftLeftLanes<1>(kSums, sums));
    sums = hn::SaturatedAdd(sums, hn::ShiftLeftLanes<2>(kSums, sums));
    sums = hn::SaturatedAdd(sums, hn::ShiftLeftLanes<4>(kSums, sums));
    const SumVector before = covered_;
    const auto last_lane = hn::Set(kSums, 0x0f0e);
    covered_ = hn::SaturatedAdd(before, hn::TableLookupBytes(sums, last_lane));
    return hn::SaturatedAdd(before, sums);
  }

  static HWY_INLINE ByteVector greater(hn::Vec128<std::int8_t> a, hn::Vec128<std::int8_t> b) {
    return hn::BitCast(kBytes, hn::VecFromMask(kSignedBytes, hn::Gt(a, b)));
  }

  SumVector covered_;
  ByteVector like_xzero_ = hn::Zero(kBytes);
  ByteVector ambiguous_ = hn::Zero(kBytes);
};

HWY_INLINE size_t count_at_most(SumVector sums, SumVector limit) {
  return hn::CountTrue(kSums, hn::Eq(hn::SaturatedSub(sums, limit), hn::Zero(kSums)));
}

Found find_run_kernel(std::string_view sketch, Boundary from, uint32_t index) {
  BlockDecoder decoder(from.first);
  BlockDecoder::Block previous{hn::Zero(kSums), hn::Set(kSums, static_cast<uint16_t>(from.first)),
                               hn::Zero(kBytes), hn::Zero(kBytes)};
  for (uint32_t offset = from.offset; offset < sketch.size(); offset += kBlock) {
    const BlockDecoder::Block block = decoder.next(sketch, offset);
    if (decoder.covered() <= index) {
      previous = block;
      continue;
    }
    if (!decoder.reliable()) break;

    // The run may begin in the previous block, so count positions from that block's upper half.
    alignas(16) uint16_t ends[24];
    hn::Store(previous.high_ends, kSums, ends);
    hn::Store(block.low_ends, kSums, ends + 8);
    hn::Store(block.high_ends, kSums, ends + 16);
    const uint32_t vals = bits_of(previous.vals) >> 8 | bits_of(block.vals) << 8;
    const auto limit = hn::Set(kSums, static_cast<uint16_t>(index));
    auto at = static_cast<uint32_t>(8 + count_at_most(block.low_ends, limit) +
                                    count_at_most(block.high_ends, limit));
    at -= (bits_of(block.seconds) >> (at - 8)) & 1;
    return Found{{offset + at - 8, ends[at - 1]}, ((vals >> (at - 1)) & 1) != 0};
  }
  return find_run_plainly(sketch, from, index);
}

/// As visit_vals_plainly(). Positions are decoded for 64 bytes before their VALs are visited, so
/// that the one unpredictable branch, the end of that loop, is rare.
template <class Visit>
HWY_INLINE bool visit_vals(std::string_view sketch, Visit visit) {
  BlockDecoder decoder(0);
  for (size_t offset = kHeaderSize; offset < sketch.size(); offset += 64) {
    alignas(16) uint16_t ends[64];
    std::uint64_t vals = 0;
    for (size_t at = 0; at < 64 && offset + at < sketch.size(); at += kBlock) {
      const BlockDecoder::Block block = decoder.next(sketch, offset + at);
      hn::Store(block.low_ends, kSums, ends + at);
      hn::Store(block.high_ends, kSums, ends + at + 8);
      vals |= std::uint64_t{bits_of(block.vals)} << at;
    }
    const uint8_t* bytes = bytes_of(sketch) + offset;
    if (!decoder.reliable()) return visit_vals_plainly(sketch, visit, offset);
    if (decoder.covered() > kRegisters) return false;
    for (; vals != 0; vals &= vals - 1) {
      const int at = std::countr_zero(vals);
      visit(ends[at], bytes[at]);
    }
  }
  return decoder.covered() == kRegisters;
}

#endif

struct RaiseRegisters {
  HWY_INLINE void operator()(size_t end, uint8_t byte) const {
    const uint8_t value = val_value(byte);
    registers[end - 1] = std::max(registers[end - 1], value);
    if (HWY_LIKELY(val_length(byte) == 1)) return;
    for (size_t i = end - val_length(byte); i < end - 1; ++i) {
      registers[i] = std::max(registers[i], value);
    }
  }
  uint8_t* registers;
};

bool merge_runs_kernel(uint8_t* registers, std::string_view sketch) {
  return visit_vals(sketch, RaiseRegisters{registers});
}

struct CountValues {
  HWY_INLINE void operator()(size_t /*end*/, uint8_t byte) const {
    histogram[val_value(byte)] += val_length(byte);
  }
  Histogram& histogram;
};

bool count_values_kernel(Histogram& histogram, std::string_view sketch) {
  return visit_vals(sketch, CountValues{histogram});
}

}  // namespace
}  // namespace cardis::types::hll::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cardis::types::hll {

HWY_EXPORT(find_run_kernel);
HWY_EXPORT(merge_runs_kernel);
HWY_EXPORT(count_values_kernel);

Found find_run(std::string_view sketch, Boundary from, std::uint32_t index) {
  return HWY_DYNAMIC_DISPATCH(find_run_kernel)(sketch, from, index);
}

bool merge_runs(std::span<std::uint8_t, kRegisters> registers, std::string_view sketch) {
  return HWY_DYNAMIC_DISPATCH(merge_runs_kernel)(registers.data(), sketch);
}

std::optional<Histogram> histogram_of_runs(std::string_view sketch) {
  Histogram histogram{};
  if (!HWY_DYNAMIC_DISPATCH(count_values_kernel)(histogram, sketch)) return std::nullopt;
  histogram[0] =
      std::accumulate(histogram.begin(), histogram.end(), std::uint32_t{kRegisters}, std::minus());
  return histogram;
}

}  // namespace cardis::types::hll
#endif
