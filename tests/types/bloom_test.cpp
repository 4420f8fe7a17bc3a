#include "cardis/types/bloom/bloom.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <optional>
#include <random>
#include <string>

#include "cardis/base/error.h"

namespace cardis::types {
namespace bloom_test {

Bloom::Hash item(std::uint64_t number) { return Bloom::Hash("user:" + std::to_string(number)); }

/// Offers items from `first` on until `size` are in or the filter is full. Returns the next.
std::uint64_t fill(Bloom& filter, std::uint64_t size, std::uint64_t first = 0) {
  for (; filter.size() < size && !filter.full(); ++first) {
    if (!filter.contains(item(first))) filter.add(item(first));
  }
  return first;
}

double false_positive_rate(const Bloom& filter, int trials) {
  int mistakes = 0;
  for (int i = 0; i < trials; ++i) mistakes += filter.contains(item((1ULL << 40) + i));
  return static_cast<double>(mistakes) / trials;
}

TEST(Bloom, KnowsWhatItWillAllocate) {
  const Bloom::Options options{.capacity = 10, .expansion = 3};
  Bloom filter(options);
  EXPECT_EQ(Bloom::bytes_for(options), filter.layer(0).bytes);
  EXPECT_EQ(filter.bytes_to_add(10), 0);
  const std::size_t foreseen = filter.bytes_to_add(41);
  fill(filter, 41);
  ASSERT_EQ(filter.layer_count(), 3);
  EXPECT_EQ(foreseen, filter.layer(1).bytes + filter.layer(2).bytes);
}

TEST(Bloom, ForgetsNothingAndKeepsItsRateAsItGrows) {
  for (const Bloom::Options options :
       {Bloom::Options{}, {0.5, 1, 2}, {0.05, 500, 1}, {0.001, 10, 8}, {0.01, 20'000, 0}}) {
    SCOPED_TRACE(::testing::Message() << options.error_rate << " x" << options.expansion);
    Bloom filter(options);
    const std::uint64_t offered = fill(filter, 20'000);
    for (std::uint64_t i = 0; i < offered; ++i) ASSERT_TRUE(filter.contains(item(i)));
    EXPECT_LE(false_positive_rate(filter, 40'000), options.error_rate);
  }
}

TEST(Bloom, SmallFiltersKeepTheirRateToo) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Bloom filter({0.02, 1 + 5 * seed, 0});
    fill(filter, UINT64_MAX, 1000 * seed);
    EXPECT_LE(false_positive_rate(filter, 10'000), 0.02) << seed;
  }
}

TEST(Bloom, GrowsByItsExpansionUpToTheLayerLimit) {
  Bloom filter({0.01, 10, 3});
  fill(filter, 41);
  EXPECT_EQ(filter.layer_count(), 3);
  EXPECT_EQ(filter.capacity(), 10 + 30 + 90);

  Bloom flat({0.01, 1, 1});
  fill(flat, UINT64_MAX);
  EXPECT_EQ(flat.layer_count(), Bloom::kMaxLayers);
  EXPECT_EQ(flat.clone()->memory_usage(), flat.memory_usage());
}

TEST(Bloom, AHugeFilterReportsTheMemoryItWillComeTo) {
  Bloom filter({0.01, 300'000'000, 0});
  const std::size_t reserved = filter.memory_usage();
  EXPECT_GT(reserved, filter.layer(0).bytes);
  EXPECT_LT(reserved, filter.layer(0).bytes / 100 * 101);
  fill(filter, 100);
  EXPECT_EQ(filter.memory_usage(), reserved);
}

std::string bytes_of(const BloomBits& bits) {
  std::string bytes;
  bits.visit_bytes([&](std::string_view stretch) { bytes += stretch; });
  return bytes;
}

TEST(BloomBits, BitsSetWhileSharedSettleOnceTheCopiesAreGone) {
  std::mt19937_64 random(1);
  std::string model(1'200'008, '\0');
  BloomBits bits(model.size());
  const auto set_some = [&](int count) {
    for (; count > 0; --count) {
      const std::uint64_t bit = random() % bits.bit_count();
      bits.settle();
      bits.set(std::array{bit, bits.bit_count() - 1});
      model[bit / 8] = static_cast<char>(model[bit / 8] | 1 << bit % 8);
      model.back() |= '\x80';
      ASSERT_TRUE(bits.test(bit));
    }
  };
  for (int round = 0; round < 3; ++round) {
    const std::string before = bytes_of(bits);
    std::optional copy = bits;
    set_some(500);
    EXPECT_TRUE(bytes_of(*copy) == before);
    copy.reset();
    set_some(10);  // too few to settle, so the next copy is made part of the way through
    EXPECT_FALSE(bits.settled());
    EXPECT_TRUE(bytes_of(bits) == model);
  }
  set_some(50);
  EXPECT_TRUE(bits.settled());
  EXPECT_TRUE(bytes_of(bits) == model);
}

TEST(Bloom, RefusesOptionsOutOfRange) {
  for (const Bloom::Options options : {Bloom::Options{0},
                                       {1},
                                       {NAN},
                                       {1e-16},
                                       {0.01, 0},
                                       {0.01, 400'000'000},
                                       {0.01, UINT64_MAX},
                                       {0.01, 1, 32'769}}) {
    EXPECT_THROW(Bloom{options}, InvalidInput) << options.error_rate << " " << options.capacity;
  }
}

TEST(Bloom, RefusesLayersThatNoFilterHolds) {
  const std::string_view word = "12345678";
  for (const Bloom::LayerView layer : {Bloom::LayerView{1, 0, 1, ""},
                                       {1, 0, 1, "123"},
                                       {0, 0, 1, word},
                                       {1, 2, 1, word},
                                       {1, 0, 0, word},
                                       {1, 0, 1000, word},
                                       {1ULL << 60, 0, 1, word}}) {
    EXPECT_THROW(Bloom(0.01, 2, layer), InvalidInput);
  }
  EXPECT_THROW(Bloom(0.01, 2, {2, 1, 1, word}).append_layer({2, 1, 1, word}), InvalidInput);
  EXPECT_THROW(Bloom(0.01, 0, {2, 2, 1, word}).append_layer({2, 1, 1, word}), InvalidInput);
}

}  // namespace bloom_test
}  // namespace cardis::types
