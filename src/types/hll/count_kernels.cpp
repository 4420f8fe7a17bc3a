// Counting the values of registers.

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "cardis/types/hll/registers.h"
#include "types/hll/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "types/hll/count_kernels.cpp"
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

#if HWY_TARGET == HWY_SCALAR

Histogram histogram_kernel(std::span<const uint8_t> registers) {
  Histogram histogram{};
  for (const uint8_t value : registers) ++histogram[value];
  return histogram;
}

Histogram condensed_histogram_kernel(std::span<const uint8_t> registers) {
  return histogram_kernel(registers);
}

#else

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

/// Counts, one by one, a vector's worth of registers that are above `counted`. Returns how many.
HWY_INLINE size_t count_stragglers(const uint8_t* registers, int counted, Histogram& histogram) {
  const hn::RebindToSigned<Bytes> signed_bytes;
  const auto values = hn::BitCast(signed_bytes, hn::LoadU(kBytes, registers));
  const auto above = hn::Gt(values, hn::Set(signed_bytes, static_cast<std::int8_t>(counted)));
  uint8_t mask[8] = {};
  hn::StoreMaskBits(signed_bytes, above, mask);
  size_t count = 0;
  for (auto bits = load_le<std::uint64_t>(mask); bits != 0; bits &= bits - 1, ++count) {
    ++histogram[registers[std::countr_zero(bits)]];
  }
  return count;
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
  for (const uint8_t* at = registers.data(); remaining > 0; at += kWidth) {
    remaining -= count_stragglers(at, static_cast<int>(value) - 1, histogram);
  }
  return histogram;
}

/// A histogram with the same estimate as the true one, for half the work.
///
/// The estimator counts the zeros, and sums 2^-value over the other registers. So one register can
/// stand in as 2^n of a value that is n higher, and eight values collapse into one table lookup.
/// The order of that sum cannot matter while it fits a double exactly, which only a value beyond
/// any real count prevents.
Histogram condensed_histogram_kernel(std::span<const uint8_t> registers) {
  constexpr size_t kBlock = 8 * kWidth;
  constexpr int kNear = 8;
  constexpr int kFar = 15;
  alignas(16) static constexpr uint8_t kAsNear[16] = {128, 64, 32, 16, 8, 4, 2, 1};
  alignas(16) static constexpr uint8_t kAsFar[16] = {0,  0,  0,  0, 0, 0, 0, 0,
                                                     64, 32, 16, 8, 4, 2, 1};
  const int highest_exact =
      std::numeric_limits<double>::digits - std::countr_zero(registers.size());
  const auto lowest = static_cast<uint8_t>(lowest_value(registers));
  if (lowest + kFar > highest_exact) return histogram_kernel(registers);

  Histogram histogram{};
  const hn::Repartition<std::uint64_t, Bytes> words;
  auto at_lowest = hn::Zero(words), as_near = at_lowest, as_far = at_lowest;
  for (size_t start = 0; start < registers.size(); start += kBlock) {
    const uint8_t* block = registers.data() + start;
    auto lowest_seen = hn::Zero(kBytes), highest = lowest_seen;
    HWY_UNROLL(2)
    for (size_t i = 0; i < kBlock; i += kWidth) {
      const auto values = hn::LoadU(kBytes, block + i);
      const auto is_lowest = hn::VecFromMask(kBytes, hn::Eq(values, hn::Set(kBytes, lowest)));
      lowest_seen = hn::Sub(lowest_seen, is_lowest);
      highest = hn::Max(highest, values);
      // The lowest value wraps around. Like those beyond kFar, it looks up the tables' last zero.
      const auto index =
          hn::Min(hn::Sub(values, hn::Set(kBytes, lowest + 1)), hn::Set(kBytes, kFar));
      const auto weigh = [&](const uint8_t* table) HWY_ATTR {
        return hn::SumsOf8(hn::TableLookupBytes(hn::LoadDup128(kBytes, table), index));
      };
      as_near = hn::Add(as_near, weigh(kAsNear));
      as_far = hn::Add(as_far, weigh(kAsFar));
    }
    at_lowest = hn::Add(at_lowest, hn::SumsOf8(lowest_seen));
    const auto excess = hn::SaturatedSub(highest, hn::Set(kBytes, lowest + kFar));
    if (hn::AllTrue(kBytes, hn::Eq(excess, hn::Zero(kBytes)))) continue;
    for (size_t i = 0; i < kBlock; i += kWidth) {
      count_stragglers(block + i, lowest + kFar, histogram);
    }
  }

  const auto beyond_exact = std::span(histogram).subspan(highest_exact + 1);
  if (std::ranges::max(beyond_exact) > 0) return histogram_kernel(registers);
  histogram[lowest] = hn::GetLane(hn::SumOfLanes(words, at_lowest));
  histogram[lowest + kNear] = hn::GetLane(hn::SumOfLanes(words, as_near));
  histogram[lowest + kFar] = hn::GetLane(hn::SumOfLanes(words, as_far));
  return histogram;
}

#endif

}  // namespace
}  // namespace cardis::types::hll::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cardis::types::hll {

HWY_EXPORT(histogram_kernel);
HWY_EXPORT(condensed_histogram_kernel);

Histogram histogram_of(std::span<const std::uint8_t> registers) {
  return HWY_DYNAMIC_DISPATCH(histogram_kernel)(registers);
}

std::uint64_t count_of(std::span<const std::uint8_t> registers) {
  const Histogram condensed = HWY_DYNAMIC_DISPATCH(condensed_histogram_kernel)(registers);
  return estimate(condensed, std::countr_zero(registers.size()));
}

}  // namespace cardis::types::hll
#endif
