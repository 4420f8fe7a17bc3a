#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>

#include "cardis/base/prefetch.h"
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

HWY_NOINLINE Found find_run_plainly(std::string_view sketch, Boundary at, uint32_t index) {
  bool follows_val = false;
  while (at.offset < sketch.size()) {
    const Run run = run_at(sketch, at.offset);
    if (index < at.first + run.length) return Found{at, follows_val};
    at = {at.offset + run.size, at.first + run.length};
    follows_val = run.value != 0;
  }
  return {};
}

/// Calls visit(index, value) for each non-zero register whose run is at offset `from` or later.
/// Returns whether the runs cover exactly the registers.
template <class Visit>
bool visit_values_plainly(std::string_view sketch, Visit visit, size_t from) {
  uint32_t first = 0;
  for (size_t offset = kHeaderSize; offset < sketch.size();) {
    const Run run = run_at(sketch, offset);
    if (first + run.length > kRegisters) return false;
    if (run.value != 0 && offset >= from) {
      for (uint32_t i = 0; i < run.length; ++i) visit(first + i, run.value);
    }
    first += run.length;
    offset += run.size;
  }
  return first == kRegisters;
}

#if HWY_TARGET == HWY_SCALAR

Found find_run_kernel(std::string_view sketch, Boundary from, uint32_t index) {
  return find_run_plainly(sketch, from, index);
}

template <class Visit>
bool visit_values(std::string_view sketch, Visit visit) {
  return visit_values_plainly(sketch, visit, kHeaderSize);
}

#else

using Bytes = hn::CappedTag<uint8_t, 64>;
constexpr Bytes kBytes;
constexpr hn::RebindToSigned<Bytes> kSignedBytes;
constexpr hn::Repartition<uint16_t, Bytes> kPairs;
constexpr hn::Repartition<uint32_t, Bytes> kQuads;
using ByteVector = hn::Vec<Bytes>;
using PairVector = hn::Vec<decltype(kPairs)>;
constexpr uint32_t kWidth = hn::MaxLanes(kBytes);
constexpr uint32_t kPairCount = kWidth / 2;

HWY_INLINE PairVector even_bytes(ByteVector bytes) {
  return hn::And(hn::BitCast(kPairs, bytes), hn::Set(kPairs, 0xff));
}
HWY_INLINE PairVector odd_bytes(ByteVector bytes) {
  return hn::ShiftRight<8>(hn::BitCast(kPairs, bytes));
}

HWY_INLINE ByteVector where_greater(ByteVector a, ByteVector b) {
  const auto mask = hn::Gt(hn::BitCast(kSignedBytes, a), hn::BitCast(kSignedBytes, b));
  return hn::BitCast(kBytes, hn::VecFromMask(kSignedBytes, mask));
}

/// Fills each 16-byte block with its last lane.
HWY_INLINE hn::Vec<decltype(kQuads)> last_of_each_block(PairVector lanes) {
  return hn::BitCast(kQuads, hn::TableLookupBytes(lanes, hn::Set(kPairs, 0x0f0e)));
}

/// Each lane becomes the sum of those up to it, saturating.
HWY_INLINE PairVector running_sums(PairVector sums) {
  sums = hn::SaturatedAdd(sums, hn::ShiftLeftLanes<1>(kPairs, sums));
  sums = hn::SaturatedAdd(sums, hn::ShiftLeftLanes<2>(kPairs, sums));
  sums = hn::SaturatedAdd(sums, hn::ShiftLeftLanes<4>(kPairs, sums));
#pragma GCC unroll 2
  for (uint32_t quads = 4; quads < kWidth / 4; quads *= 2) {
    const auto from = hn::And(hn::Iota(kQuads, -quads), hn::Set(kQuads, kWidth / 4 - 1));
    const auto earlier =
        hn::TableLookupLanes(last_of_each_block(sums), hn::IndicesFromVec(kQuads, from));
    const auto carried = hn::IfThenZeroElse(hn::FirstN(kQuads, quads), earlier);
    sums = hn::SaturatedAdd(sums, hn::BitCast(kPairs, carried));
  }
  return sums;
}

/// Works out, for a vector of bytes at a time and without a branch, how many registers the runs
/// cover up to each byte.
///
/// The difficulty is that an XZERO's second byte can look like anything. But a byte is a second
/// byte if the one before looks like an XZERO and the one before that does not, as long as no three
/// in a row look like one. That takes two adjacent XZEROs, which only edited sketches have.
class RunDecoder {
 public:
  /// A lane for each pair of bytes. Counts saturate. Bytes that are masked off cover nothing.
  struct Pairs {
    PairVector before;   ///< registers covered before the pair
    PairVector between;  ///< and up to its odd byte
    PairVector after;    ///< and up to its end
    ByteVector vals;     ///< the bytes that are VALs, and zero for the others
  };

  /// The rule above would take a header that ends like an XZERO for one.
  static bool suits(std::string_view sketch) {
    if (HWY_MEM_OPS_MIGHT_FAULT && sketch.size() < kWidth + 2) return false;
    return !is_xzero(bytes_of(sketch)[kHeaderSize - 1]);
  }
  /// The rule for one byte: 1 or 0.
  static uint32_t is_second(const uint8_t* byte) {
    return uint32_t{is_xzero(byte[-1])} & uint32_t{!is_xzero(byte[-2])};
  }

  /// Decoding must start at the body's start or at a VAL, with `first` registers before it.
  HWY_INLINE explicit RunDecoder(uint32_t first)
      : covered_(hn::Set(kPairs, static_cast<uint16_t>(first))), ambiguous_(hn::Zero(kBytes)) {}

  /// Where the vector for the bytes from `offset` on begins. If the CPU cannot mask a load, the
  /// last one ends with the sketch, and repeats bytes that next() masks off.
  static size_t first_lane(std::string_view sketch, size_t offset) {
    return HWY_MEM_OPS_MIGHT_FAULT ? std::min(offset, sketch.size() - kWidth) : offset;
  }

  HWY_INLINE Pairs next(std::string_view sketch, size_t offset) {
    const size_t start = first_lane(sketch, offset);
    const uint8_t* at = bytes_of(sketch) + start;
#if HWY_MEM_OPS_MIGHT_FAULT
    auto bytes = hn::LoadU(kBytes, at);
    auto present = hn::Set(kBytes, 0xff);
    if (start != offset) {
      present = hn::Not(hn::VecFromMask(kBytes, hn::FirstN(kBytes, offset - start)));
      bytes = hn::And(bytes, present);
    }
    return decode(bytes, hn::LoadU(kBytes, at - 1), hn::LoadU(kBytes, at - 2), present);
#else
    const auto present = hn::FirstN(kBytes, std::min<size_t>(sketch.size() - offset, kWidth));
    return decode(hn::MaskedLoad(present, kBytes, at), hn::MaskedLoad(present, kBytes, at - 1),
                  hn::MaskedLoad(present, kBytes, at - 2), hn::VecFromMask(kBytes, present));
#endif
  }

  /// Whether all that has been decoded so far is right.
  HWY_INLINE bool reliable() const { return hn::AllFalse(kBytes, hn::MaskFromVec(ambiguous_)); }
  HWY_INLINE uint32_t covered() const { return hn::GetLane(covered_); }

 private:
  HWY_INLINE Pairs decode(ByteVector bytes, ByteVector one_back, ByteVector two_back,
                          ByteVector present) {
    const auto low_six = hn::Set(kBytes, 63);
    const auto like_xzero = where_greater(bytes, low_six);
    const auto after_xzero = where_greater(one_back, low_six);
    const auto two_after_xzero = where_greater(two_back, low_six);
    ambiguous_ = hn::OrAnd(ambiguous_, like_xzero, hn::And(after_xzero, two_after_xzero));
    const auto seconds = hn::AndNot(two_after_xzero, after_xzero);
    const auto firsts = hn::AndNot(seconds, like_xzero);
    const auto vals = hn::AndNot(seconds, where_greater(hn::Zero(kBytes), bytes));

    // An XZERO's first byte covers 256 n + 1 registers, and its second byte the rest.
    const auto ignored = hn::OrAnd(firsts, vals, hn::Set(kBytes, 0xfc));
    const auto units = hn::Sub(hn::AndNot(ignored, bytes), hn::AndNot(seconds, present));
    const auto multiples = hn::BitCast(kPairs, hn::And(firsts, hn::And(bytes, low_six)));
    const auto odd = hn::OrAnd(odd_bytes(units), multiples, hn::Set(kPairs, 0xff00));
    const auto both = hn::Add(odd, hn::Or(even_bytes(units), hn::ShiftLeft<8>(multiples)));

    const auto sums = running_sums(both);
    const auto after = hn::SaturatedAdd(covered_, sums);
    const auto last = hn::IndicesFromVec(kQuads, hn::Set(kQuads, kWidth / 4 - 1));
    const auto total = hn::TableLookupLanes(last_of_each_block(sums), last);
    covered_ = hn::SaturatedAdd(covered_, hn::BitCast(kPairs, total));
    return {hn::Sub(after, both), hn::Sub(after, odd), after, hn::And(bytes, vals)};
  }

  PairVector covered_;
  ByteVector ambiguous_;
};

HWY_INLINE uint32_t count_at_most(PairVector counts, uint32_t limit) {
  const auto excess = hn::SaturatedSub(counts, hn::Set(kPairs, static_cast<uint16_t>(limit)));
  return static_cast<uint32_t>(hn::CountTrue(kPairs, hn::Eq(excess, hn::Zero(kPairs))));
}

Found find_run_kernel(std::string_view sketch, Boundary from, uint32_t index) {
  if (!RunDecoder::suits(sketch)) return find_run_plainly(sketch, from, index);
  RunDecoder decoder(from.first);
  for (uint32_t offset = from.offset; offset < sketch.size(); offset += kWidth) {
    const RunDecoder::Pairs pairs = decoder.next(sketch, offset);
    if (decoder.covered() <= index) continue;
    if (!decoder.reliable()) break;

    HWY_ALIGN uint16_t covered_before[2][kPairCount];
    hn::Store(pairs.before, kPairs, covered_before[0]);
    hn::Store(pairs.between, kPairs, covered_before[1]);
    const uint32_t at = count_at_most(pairs.between, index) + count_at_most(pairs.after, index);
    const auto byte = static_cast<uint32_t>(RunDecoder::first_lane(sketch, offset) + at);
    const uint32_t back = RunDecoder::is_second(bytes_of(sketch) + byte);
    const uint32_t start = byte - back;
    const uint8_t* run = bytes_of(sketch) + start;
    const uint32_t first = covered_before[at % 2][at / 2] - back * ((*run & 63U) * 256 + 1);
    const uint32_t after_val = uint32_t{is_val(run[-1])} & ~RunDecoder::is_second(run - 1);
    return {{start, first}, (after_val & uint32_t{start > from.offset}) != 0};
  }
  return find_run_plainly(sketch, from, index);
}

/// Visits the registers of a VAL that ends before register `end`, unless `byte` is zero.
template <class Visit>
HWY_INLINE void visit_val(uint8_t byte, size_t end, Visit visit) {
  if (byte == 0) return;
  for (size_t index = end - val_length(byte); index < end; ++index) visit(index, val_value(byte));
}

/// Nearly every pair of bytes holds one VAL of length one, or none. Those are visited in a loop
/// with nothing to mispredict, the empty ones with a value of zero.
template <class Visit>
HWY_INLINE void visit_pairs(const RunDecoder::Pairs& pairs, Visit visit) {
  const auto zero = hn::Zero(kPairs);
  const auto one = hn::Set(kPairs, 1);
  const auto even = even_bytes(pairs.vals);
  const auto odd = odd_bytes(pairs.vals);
  const auto either = hn::Or(even, odd);
  const auto unusual = hn::Ne(hn::OrAnd(hn::Min(even, odd), either, hn::Set(kPairs, 3)), zero);
  const auto value = hn::SaturatedSub(hn::ShiftRight<2>(either), hn::Set(kPairs, 31));
  const auto end = hn::IfThenElse(hn::Eq(odd, zero), pairs.between, pairs.after);

  HWY_ALIGN uint16_t lanes[3][kPairCount];
  hn::Store(hn::SaturatedSub(end, one), kPairs, lanes[0]);
  hn::Store(hn::IfThenZeroElse(unusual, value), kPairs, lanes[1]);
  asm(""
      : "+m"(
          lanes));  // loads are far cheaper than the lane extractions that compilers would prefer
#pragma GCC unroll 32
  for (size_t i = 0; i < kPairCount; ++i) visit(lanes[0][i], static_cast<uint8_t>(lanes[1][i]));

  uint8_t mask[8] = {};
  hn::StoreMaskBits(kPairs, unusual, mask);
  uint32_t left = load_le<uint32_t>(mask);
  if (left == 0) return;
  hn::Store(pairs.between, kPairs, lanes[0]);
  hn::Store(pairs.after, kPairs, lanes[1]);
  hn::Store(hn::BitCast(kPairs, pairs.vals), kPairs, lanes[2]);
  for (; left != 0; left &= left - 1) {
    const int i = std::countr_zero(left);
    visit_val(lanes[2][i] & 0xff, lanes[0][i], visit);
    visit_val(lanes[2][i] >> 8, lanes[1][i], visit);
  }
}

/// As visit_values_plainly(), but it may also visit any register with a value of zero.
template <class Visit>
HWY_INLINE bool visit_values(std::string_view sketch, Visit visit) {
  if (!RunDecoder::suits(sketch)) return visit_values_plainly(sketch, visit, kHeaderSize);
  RunDecoder decoder(0);
  for (size_t offset = kHeaderSize; offset < sketch.size(); offset += kWidth) {
    prefetch_line(sketch.data() + std::min(offset + 256, sketch.size()));
    const RunDecoder::Pairs pairs = decoder.next(sketch, offset);
    if (!decoder.reliable()) return visit_values_plainly(sketch, visit, offset);
    if (decoder.covered() > kRegisters) return false;
    visit_pairs(pairs, visit);
  }
  return decoder.covered() == kRegisters;
}

#endif

struct RaiseRegisters {
  HWY_INLINE void operator()(size_t index, uint8_t value) const {
    registers[index] = std::max(registers[index], value);
  }
  uint8_t* registers;
};

bool merge_runs_kernel(uint8_t* registers, std::string_view sketch) {
  return visit_values(sketch, RaiseRegisters{registers});
}

struct CountValues {
  HWY_INLINE void operator()(size_t /*index*/, uint8_t value) const { ++histogram[value]; }
  Histogram& histogram;
};

bool count_values_kernel(Histogram& histogram, std::string_view sketch) {
  return visit_values(sketch, CountValues{histogram});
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
  histogram[0] = std::accumulate(histogram.begin() + 1, histogram.end(), std::uint32_t{kRegisters},
                                 std::minus());
  return histogram;
}

}  // namespace cardis::types::hll
#endif
