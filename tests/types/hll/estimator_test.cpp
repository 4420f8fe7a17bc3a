#include "cardis/types/hll/estimator.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "cardis/types/hll/hash.h"
#include "cardis/types/hll/registers.h"

namespace cardis::types::hll {
namespace {

std::uint64_t estimate_of_numbers(int count, int precision) {
  std::vector<std::uint8_t> registers(1U << precision);
  for (int i = 0; i < count; ++i) {
    const Slot slot = slot_of(hash(std::to_string(i)), precision);
    registers[slot.index] = std::max(registers[slot.index], slot.rank);
  }
  return estimate(histogram_of(registers), precision);
}

TEST(HllHash, MatchesRedis) {
  EXPECT_EQ(hash(""), 0xd8dfea6585bc9732);
  EXPECT_EQ(hash("a"), 0x53d2470a9b43b1a7);
  EXPECT_EQ(hash("hello world"), 0xa919bc3051f624b7);
  EXPECT_EQ(slot_of(hash("hello world")).index, 9399);
  EXPECT_EQ(slot_of(hash("hello world")).rank, 4);
}

TEST(HllHash, TrailingBytesAreALittleEndianNumber) {
  const std::string text = "\x81\x92\xa3\xb4\xc5\xd6\xe7\xf8\x09\x1a\x2b\x3c\x4d\x5e\x6f";
  for (std::size_t size = 1; size <= text.size(); ++size) {
    if (size == 8) continue;
    std::uint64_t expected = 0;
    std::memcpy(&expected, text.data() + size / 8 * 8, size % 8);
    EXPECT_EQ(detail::trailing_bytes(text.substr(0, size)), expected) << size;
  }
}

TEST(HllHash, RankIsCappedWhenNoBitIsLeft) {
  for (int precision = kMinPrecision; precision <= kMaxPrecision; ++precision) {
    EXPECT_EQ(slot_of(5, precision).index, 5);
    EXPECT_EQ(slot_of(5, precision).rank, max_rank(precision));
  }
}

TEST(HllEstimator, GivesRedisCounts) {
  EXPECT_EQ(estimate_of_numbers(0, kRedisPrecision), 0);
  EXPECT_EQ(estimate_of_numbers(1000, kRedisPrecision), 1001);
  EXPECT_EQ(estimate_of_numbers(100'000, kRedisPrecision), 99565);
}

TEST(HllEstimator, StaysWithinThreeStandardErrorsAtEveryPrecision) {
  for (int precision = kMinPrecision; precision <= kMaxPrecision; ++precision) {
    const double standard_error = 20'000 * 1.04 / std::sqrt(1 << precision);
    EXPECT_NEAR(estimate_of_numbers(20'000, precision), 20'000, 3 * standard_error) << precision;
  }
}

TEST(HllEstimator, SaturatedRegistersOverflow) {
  for (const int value : {50, 51, 52, 63}) {
    Histogram histogram{};
    histogram[value] = 16384;
    EXPECT_EQ(estimate(histogram), kOverflow) << value;
  }
}

}  // namespace
}  // namespace cardis::types::hll
