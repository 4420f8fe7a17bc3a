#include "cardis/types/hll/registers.h"

#include <algorithm>
#include <bit>
#include <random>
#include <vector>

#include "cardis/base/error.h"
#include "types/hll/simd_test.h"

namespace cardis::types::hll {
namespace {

using RegisterBytes = std::vector<std::uint8_t>;

RegisterBytes pack_bit_by_bit(const RegisterBytes& registers) {
  RegisterBytes packed(packed_size(registers.size()));
  for (std::size_t bit = 0; bit < registers.size() * 6; ++bit) {
    packed[bit / 8] |= ((registers[bit / 6] >> (bit % 6)) & 1) << (bit % 8);
  }
  return packed;
}

class HllRegisters : public SimdTest {
 protected:
  RegisterBytes uniform(std::size_t size) {
    RegisterBytes registers(size);
    for (std::uint8_t& value : registers) value = random_() % 64;
    return registers;
  }

  /// As in a real sketch, each value from `lowest` up is half as common as the one before.
  RegisterBytes geometric(std::size_t size, int lowest) {
    RegisterBytes registers(size);
    for (std::uint8_t& value : registers)
      value = std::min(63, lowest + std::countr_zero(random_()));
    return registers;
  }

  std::mt19937 random_{1};
};
CARDIS_ON_EVERY_TARGET(HllRegisters);

TEST_P(HllRegisters, PackAndAccessorsAgreeWithTheBitLayout) {
  for (const std::size_t size : {1024, 16384}) {
    const RegisterBytes registers = uniform(size);
    RegisterBytes packed(packed_size(size), 0xff);
    RegisterBytes one_by_one = packed;
    pack(registers, packed.data());
    ASSERT_EQ(packed, pack_bit_by_bit(registers));
    for (std::size_t i = 0; i < size; ++i) {
      ASSERT_EQ(get_packed(packed.data(), i), registers[i]);
      set_packed(one_by_one.data(), i, registers[i]);
    }
    EXPECT_EQ(one_by_one, packed);
  }
}

TEST_P(HllRegisters, MergesTakeTheMaximumOfAnyNumberOfSources) {
  for (std::size_t count = 0; count <= 18; ++count) {
    const std::size_t size = 1024 << (count % 3);
    RegisterBytes expected = geometric(size, 30);
    RegisterBytes from_packed = expected;
    RegisterBytes from_bytes = expected;
    RegisterBytes in_place = pack_bit_by_bit(expected);
    std::vector<RegisterBytes> packed(count);
    std::vector<const std::uint8_t*> sources;
    for (RegisterBytes& source : packed) {
      const RegisterBytes registers = uniform(size);
      for (std::size_t i = 0; i < size; ++i) expected[i] = std::max(expected[i], registers[i]);
      merge_bytes(from_bytes, registers.data());
      source = pack_bit_by_bit(registers);
      sources.push_back(source.data());
    }
    merge_packed(from_packed, sources);
    merge_in_place(in_place, sources);
    EXPECT_EQ(from_packed, expected) << count;
    EXPECT_EQ(in_place, pack_bit_by_bit(expected)) << count;
    EXPECT_EQ(from_bytes, expected) << count;
  }
}

TEST_P(HllRegisters, HistogramCountsEveryValue) {
  RegisterBytes outliers(16384, 20);
  outliers.back() = 0;
  outliers.front() = 63;
  for (const RegisterBytes& registers :
       {uniform(1024), uniform(16384), geometric(1024, 0), geometric(16384, 0), geometric(16384, 9),
        geometric(16384, 59), geometric(1 << kMaxPrecision, 3), RegisterBytes(1 << kMaxPrecision),
        RegisterBytes(1024, 63), outliers}) {
    Histogram expected{};
    for (const std::uint8_t value : registers) ++expected[value];
    EXPECT_EQ(histogram_of(registers), expected);
  }
}

TEST_P(HllRegisters, CountIsExactlyTheEstimateFromTheHistogram) {
  for (const int precision : {kMinPrecision, kRedisPrecision, kMaxPrecision}) {
    for (int lowest = 0; lowest < 64; lowest += lowest < 26 ? 1 : 9) {
      RegisterBytes registers = geometric(std::size_t{1} << precision, lowest);
      // Outliers of every height, until the sum no longer fits a double.
      for (int outlier = 0; outlier < 64; outlier += precision == kMaxPrecision ? 7 : 1) {
        ASSERT_EQ(count_of(registers), estimate(histogram_of(registers), precision))
            << precision << ' ' << lowest << ' ' << outlier;
        registers[random_() % registers.size()] = (lowest + outlier) % 64;
      }
    }
  }
}

TEST(HllTargets, AnUnknownNameIsRefused) { EXPECT_THROW(use_simd_target("mmx"), InvalidInput); }

}  // namespace
}  // namespace cardis::types::hll
