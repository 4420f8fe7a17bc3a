#include "replication/spool.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <limits>
#include <random>

#include "support/temp_directory.h"

namespace cardis::replication {
namespace {

std::string take_from(Spool& spool, std::size_t most) {
  std::string taken;
  while (spool.size() > 0 && taken.size() < most) {
    const std::string_view bytes = spool.front().substr(0, most - taken.size());
    taken += bytes;
    spool.consume(bytes.size());
  }
  return taken;
}

TEST(Spool, GivesBackItsBytesInOrderAndLeavesNoFile) {
  const testing::TempDirectory directory;
  const std::string path = directory.path() + "/comes and goes";
  Spool spool(path, {.memory = 100 << 20});
  std::mt19937 random(1);
  std::string expected;
  for (int step = 0; step < 200; ++step) {
    // While there is no directory, bytes are held in memory.
    random() % 2 == 0 ? std::filesystem::create_directory(path) : std::filesystem::remove(path);
    const std::string bytes(random() % 300'000, static_cast<char>(step));
    ASSERT_TRUE(spool.push(bytes));
    expected += bytes;
    const std::string taken = take_from(spool, random() % 300'000);
    ASSERT_TRUE(expected.starts_with(taken)) << step;
    expected.erase(0, taken.size());
  }
  EXPECT_TRUE(take_from(spool, expected.size() + 1) == expected);
}

TEST(Spool, UsesLimitedMemoryOnlyIfTheDiskHasNoRoomToSpare) {
  const testing::TempDirectory directory;
  EXPECT_TRUE(Spool(directory.path(), {}).push("bytes"));
  Spool spool(directory.path(),
              {.disk_to_spare = std::numeric_limits<std::uint64_t>::max(), .memory = 8});
  EXPECT_TRUE(spool.push("bytes"));
  EXPECT_FALSE(spool.push("more"));
  EXPECT_EQ(take_from(spool, 100), "bytes");
  EXPECT_TRUE(spool.push("more"));
}

}  // namespace
}  // namespace cardis::replication
