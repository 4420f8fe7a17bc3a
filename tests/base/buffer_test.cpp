#include "cardis/base/buffer.h"

#include <gtest/gtest.h>

#include <random>
#include <string>

namespace cardis {
namespace {

TEST(Buffer, BehavesAsAQueueOfBytes) {
  std::mt19937 random(1);
  Buffer buffer;
  std::string model;
  for (int step = 0; step < 5000; ++step) {
    const std::string piece(random() % 700, static_cast<char>(step));
    buffer.append(piece);
    model += piece;
    const std::size_t consumed = random() % (model.size() + 1);
    buffer.consume(consumed);
    model.erase(0, consumed);
    ASSERT_EQ(buffer.view(), model);
  }
  EXPECT_LT(buffer.capacity(), 16U * 1024);
}

TEST(Buffer, ReleasesItsBlockOnlyWhenEmpty) {
  const std::size_t before = Buffer::total_capacity();
  Buffer buffer;
  buffer.append(std::string(10000, 'x'));
  buffer.release_above(100);
  EXPECT_EQ(Buffer::total_capacity(), before + 10000);
  buffer.clear();
  buffer.release_above(100);
  EXPECT_EQ(Buffer::total_capacity(), before);
}

}  // namespace
}  // namespace cardis
