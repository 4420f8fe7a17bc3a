#include "cardis/base/adaptive_mutex.h"

#include <gtest/gtest.h>

#include <mutex>
#include <shared_mutex>
#include <thread>
#include <vector>

namespace cardis {
namespace {

TEST(AdaptiveMutex, ReadersShareItAndAWriterDoesNot) {
  AdaptiveMutex mutex;
  ASSERT_TRUE(mutex.try_lock_shared());
  ASSERT_TRUE(mutex.try_lock_shared());
  mutex.unlock_shared();
  EXPECT_FALSE(mutex.try_lock());
  mutex.unlock_shared();
  ASSERT_TRUE(mutex.try_lock());
  EXPECT_FALSE(mutex.try_lock_shared());
  mutex.unlock();
}

TEST(ConcurrentAdaptiveMutex, AWaitingWriterKeepsNewReadersOut) {
  AdaptiveMutex mutex;
  bool written = false;
  mutex.lock_shared();
  const std::jthread writer([&] {
    const std::lock_guard lock(mutex);
    written = true;
  });
  bool refused = false;
  for (int attempt = 0; attempt < 60'000 && !refused; ++attempt) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    refused = !std::shared_lock(mutex, std::try_to_lock).owns_lock();
  }
  EXPECT_TRUE(refused);
  EXPECT_FALSE(written);
  mutex.unlock_shared();
  const std::shared_lock again(mutex);
  EXPECT_TRUE(written);
}

TEST(ConcurrentAdaptiveMutex, ReadersNeverSeeHalfAWrite) {
  constexpr int kRounds = 20'000;
  AdaptiveMutex mutex;
  int first = 0;
  int second = 0;
  const auto write_and_read = [&] {
    for (int round = 0; round < kRounds; ++round) {
      {
        const std::lock_guard lock(mutex);
        ++first;
        if (round % 512 == 0) std::this_thread::yield();
        ++second;
      }
      const std::shared_lock lock(mutex);
      ASSERT_EQ(first, second);
    }
  };
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) thread = std::jthread(write_and_read);
  threads.clear();
  EXPECT_EQ(second, 4 * kRounds);
}

}  // namespace
}  // namespace cardis
