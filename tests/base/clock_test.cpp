#include "cardis/base/clock.h"

#include <gtest/gtest.h>

namespace cardis {
namespace {

constexpr Millis kClockStart = 1'000'000'000;
constexpr Millis kPatience = 60'000;

TEST(Clock, ConfirmsNothingUntilItHasRunForAWhile) {
  ManualClock clock(kClockStart);
  clock.advance(kPatience - 1);
  EXPECT_EQ(clock.confirmed(kPatience), std::nullopt);
  EXPECT_EQ(clock.earliest(kPatience), clock.now());
  clock.advance(1);
  EXPECT_EQ(clock.confirmed(kPatience), kClockStart + kPatience);
}

TEST(Clock, BelievesEachJumpAheadOnlyOnceItHasLasted) {
  ManualClock clock(kClockStart);
  clock.advance(kPatience);
  clock.set(clock.now() + 5'000'000);
  clock.advance(kPatience - 1);
  EXPECT_EQ(clock.confirmed(kPatience), kClockStart + clock.monotonic());
  EXPECT_EQ(clock.confirmed(kPatience / 2), clock.now());

  clock.set(clock.now() + 7'000'000);
  clock.advance(1);
  EXPECT_EQ(clock.confirmed(kPatience), clock.now() - 7'000'000);
  clock.advance(kPatience);
  EXPECT_EQ(clock.confirmed(kPatience), clock.now());
}

TEST(Clock, BelievesAJumpBackAtOnce) {
  ManualClock clock(kClockStart);
  clock.advance(kPatience);
  clock.set(0);
  EXPECT_EQ(clock.confirmed(kPatience), 0);
  EXPECT_EQ(clock.monotonic(), kPatience);
}

TEST(Clock, ShortJumpsDoNotAddUp) {
  ManualClock clock(kClockStart);
  for (int jump = 0; jump < 5; ++jump) {
    clock.set(clock.now() + 5'000'000);
    clock.advance(Clock::kLongestPatience - 1);
    EXPECT_EQ(clock.earliest(Clock::kLongestPatience), kClockStart + clock.monotonic());
    clock.set(clock.now() - 5'000'000);
  }
}

}  // namespace
}  // namespace cardis
