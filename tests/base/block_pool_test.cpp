#include "cardis/base/block_pool.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <thread>
#include <vector>

namespace cardis {
namespace {

TEST(BlockPool, SizesOfSketchesWasteLittle) {
  for (std::size_t size = 1; size <= 3072; ++size) {
    const Block block = allocate_block(size);
    ASSERT_GE(block.size, size);
    ASSERT_LT(block.size, size + 32);
    free_block(block);
  }
  const Block dense = allocate_block(12304);
  EXPECT_LE(dense.size, 12480);
  free_block(dense);
}

TEST(BlockPool, EmptySlabsGoBackToTheSystem) {
  const std::size_t before = block_pool_footprint();
  std::vector<Block> blocks(10'000);
  for (std::size_t i = 0; i < blocks.size(); ++i) blocks[i] = allocate_block(i % 5 ? 1000 : 12304);
  const std::size_t filled = block_pool_footprint();
  std::ranges::shuffle(blocks, std::mt19937(1));
  for (const Block block : blocks) free_block(block);
  if (filled == 0) GTEST_SKIP() << "AddressSanitizer builds have no pool";
  EXPECT_GT(filled, 30 << 20);
  EXPECT_LT(block_pool_footprint(), before + (3 << 20));
}

TEST(ConcurrentBlockPool, BlocksNeverOverlap) {
  const auto churn = [](unsigned seed) {
    std::mt19937 random(seed);
    std::vector<Block> held(300);
    for (int step = 0; step < 20'000 + 300; ++step) {
      const std::size_t slot = step < 20'000 ? random() % held.size() : step - 20'000;
      Block& block = held[slot];
      const auto fill = static_cast<char>(slot * 2 + seed);
      if (block.data != nullptr) {
        ASSERT_TRUE(block.data[0] == fill && block.data[block.size - 1] == fill);
        free_block(block);
      }
      if (step >= 20'000) continue;
      block = allocate_block(random() % 4 == 0 ? 12304 : 2900 + random() % 300);
      std::memset(block.data, fill, block.size);
    }
  };
  const std::jthread first(churn, 0);
  const std::jthread second(churn, 1);
}

}  // namespace
}  // namespace cardis
