#include <gtest/gtest.h>

#include "support/estimate_trials.h"

// Small versions of the trials that cardis-counter-accuracy runs.
namespace cardis::testing {
namespace {

TEST(Estimate, IntervalsHoldTheCountAbout95TimesIn100) {
  for (const int size : {300, 3000, 10'000}) {
    EXPECT_NEAR(try_counts(size, 10, 400).coverage(), 0.95, 0.03) << size;
  }
}

TEST(Estimate, OverlapIntervalsHoldTheTruthForEveryShape) {
  const OverlapCase cases[] = {{6000, 6000, 0},  {6000, 6000, 6000}, {6000, 600, 600},
                               {6000, 1200, 60}, {20'000, 20, 10},   {3000, 3000, 1500}};
  for (const OverlapCase& sizes : cases) {
    EXPECT_GT(try_overlaps(sizes, 10, 200).with_side_error.coverage(), 0.91)
        << sizes.a << " " << sizes.b << " " << sizes.both;
  }
  EXPECT_LT(try_overlaps({3000, 3000, 1500}, 10, 400).likelihood.coverage(), 0.98);
}

TEST(Estimate, LikelihoodBeatsSubtraction) {
  const auto scores = try_overlaps({6000, 1200, 250}, 10, 300);
  EXPECT_GT(scores.subtraction.error() / scores.likelihood.error(), 1.6);
}

TEST(Estimate, EditedRegistersStillGiveOrderedAnswers) {
  for (const int left : {0, 1, 30, 54, 55, 63}) {
    for (const int right : {0, 1, 30, 54, 55, 63}) {
      const TrialRegisters a(1024, left);
      const TrialRegisters b(1024, right);
      const auto overlap =
          types::uv::estimate_overlap({a, count_registers(a, 10)}, {b, count_registers(b, 10)});
      EXPECT_LE(overlap.both.low, overlap.both.count);
      EXPECT_LE(overlap.both.count, overlap.both.high);
      EXPECT_LE(overlap.both.high, std::min(overlap.a, overlap.b));
      EXPECT_LE(std::max(overlap.either(), overlap.both.high), std::uint64_t{INT64_MAX});
      const auto bounds = types::uv::Estimate::of_sketch(count_registers(a, 10), 10);
      EXPECT_TRUE(bounds.low <= bounds.count && bounds.count <= bounds.high);
    }
  }
}

}  // namespace
}  // namespace cardis::testing
