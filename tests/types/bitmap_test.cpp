#include "cardis/types/bitmap/bitmap.h"

#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "cardis/types/hll/registers.h"

namespace cardis::types::bitmap {
namespace {

/// Runs each test on every instruction set that the CPU has.
class BitmapOnTarget : public ::testing::TestWithParam<std::string> {
 protected:
  BitmapOnTarget() { hll::use_simd_target(GetParam()); }
  ~BitmapOnTarget() override { hll::use_simd_target(hll::simd_targets().front()); }

  std::string noise(std::size_t size) {
    std::string bytes(size, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random_());
    return bytes;
  }
  Range range_in(std::string_view bytes) {
    const std::uint64_t first = random_() % (8 * bytes.size());
    return {first, first + random_() % (8 * bytes.size() - first)};
  }

  std::mt19937_64 random_{4};
};

TEST_P(BitmapOnTarget, CountsLikeALoop) {
  for (int round = 0; round < 100; ++round) {
    const std::string bytes = noise(1 + random_() % (round % 2 == 0 ? 3 : 3000));
    const Range range = range_in(bytes);
    std::uint64_t expected = 0;
    for (std::uint64_t i = range.first; i <= range.last; ++i) expected += get(bytes, i);
    ASSERT_EQ(count(bytes, range), expected);
  }
  EXPECT_EQ(count(std::string(5000, '\xff'), {0, 39'999}), 40'000);
}

TEST_P(BitmapOnTarget, FindsTheOnlyOddBit) {
  for (int round = 0; round < 2000; ++round) {
    const bool value = round % 2 == 0;
    String string(std::string(1 + random_() % (round % 3 == 0 ? 3 : 400), value ? '\0' : '\xff'));
    const std::uint64_t odd = random_() % (8 * string.size());
    set(string, odd, value);
    const Range range = range_in(string.view());
    ASSERT_EQ(find(string.view(), range, value),
              odd >= range.first && odd <= range.last ? std::optional(odd) : std::nullopt);
  }
}

char expected_byte(Operation operation, const std::vector<std::string>& sources, std::size_t at) {
  const auto byte = [&](std::size_t i) { return at < sources[i].size() ? sources[i][at] : 0; };
  const int first = byte(0);
  int all = first, odd = first, others = 0, several = 0;
  for (std::size_t i = 1; i < sources.size(); ++i) {
    several |= (first | others) & byte(i);
    all &= byte(i);
    odd ^= byte(i);
    others |= byte(i);
  }
  const int by_operation[] = {
      all,           first | others, odd, ~first, first & ~others, others & ~first, first & others,
      odd & ~several};
  return static_cast<char>(by_operation[static_cast<int>(operation)]);
}

TEST_P(BitmapOnTarget, CombinesSourcesOfAnyLengths) {
  for (int round = 0; round < 96; ++round) {
    const auto operation = static_cast<Operation>(round % 8);
    std::vector<std::string> sources(operation == Operation::kNot ? 1 : 1 + random_() % 4);
    std::string expected;
    for (std::string& source : sources) {
      source = noise(random_() % (round < 16 ? 20'000 : random_() % 4 * 100 + 1));
      expected.resize(std::max(expected.size(), source.size()));
    }
    for (std::size_t i = 0; i < expected.size(); ++i)
      expected[i] = expected_byte(operation, sources, i);
    const std::vector<std::string_view> views(sources.begin(), sources.end());
    ASSERT_TRUE(combine(operation, views).view() == expected) << round;
  }
}

INSTANTIATE_TEST_SUITE_P(Cpu, BitmapOnTarget, ::testing::ValuesIn(hll::simd_targets()),
                         [](const auto& target) { return target.param; });

}  // namespace
}  // namespace cardis::types::bitmap
