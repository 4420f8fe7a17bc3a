#include "rdb/encoder.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>

#include "rdb/decoder.h"

namespace cardis::rdb {
namespace encoder_test {

constexpr std::size_t kLongSize = 5'000'003;

/// What `write` produces through a sink. Checks it against the output without one.
std::string streamed(FunctionRef<void(Encoder&)> write) {
  std::string output;
  const auto sink = [&](std::string_view slice) {
    EXPECT_LE(slice.size(), Encoder::kSliceBytes + 16);
    output += slice;
  };
  Buffer rest;
  Encoder streaming(rest, sink);
  write(streaming);
  EXPECT_LE(rest.capacity(), 4 * Encoder::kSliceBytes);
  output += rest.view();

  Buffer whole;
  Encoder buffering(whole);
  write(buffering);
  EXPECT_TRUE(output == whole.view());
  return output;
}

/// Runs of one byte, with lengths up to `longest`.
std::string runs(std::size_t longest) {
  std::mt19937_64 random(longest);
  std::string bytes;
  while (bytes.size() < kLongSize) {
    const std::uint64_t chance = random();
    bytes.append(1 + chance % longest, static_cast<char>(chance >> 56));
  }
  return bytes;
}

/// Checks that a compressed string reads back, and returns its stored size.
std::size_t round_trip(const std::string& bytes) {
  const std::string stored = streamed([&](Encoder& out) { out.compressed_string(bytes); });
  Decoder in(stored);
  EXPECT_TRUE(in.stored_string().view() == bytes);
  EXPECT_EQ(in.remaining(), 0);
  return stored.size();
}

TEST(Encoder, StreamsStringsOfEverySizeInOrder) {
  const std::string bytes = runs(100);
  constexpr std::size_t kSlice = Encoder::kSliceBytes;
  const std::size_t sizes[] = {0, 9, kSlice - 1, kSlice, 70, 3 * kSlice + 1, kSlice / 2, kLongSize};
  const std::string stored = streamed([&](Encoder& out) {
    for (const std::size_t size : sizes) out.string({bytes.data(), size});
  });
  Decoder in(stored);
  Buffer scratch;
  for (const std::size_t size : sizes) EXPECT_TRUE(in.string(scratch) == bytes.substr(0, size));
}

TEST(Encoder, PacksTheRunsOfALongString) {
  EXPECT_LT(round_trip(std::string(kLongSize, '\0')), kLongSize / 80);
  EXPECT_LT(round_trip(runs(600)), kLongSize / 30);
  EXPECT_LT(round_trip(runs(20)), kLongSize / 2);
}

TEST(Encoder, LeavesALongStringPlainIfItHasFewRuns) {
  EXPECT_EQ(round_trip(runs(1)), kLongSize + 5);
}

}  // namespace encoder_test
}  // namespace cardis::rdb
