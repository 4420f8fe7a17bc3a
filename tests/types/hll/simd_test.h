#pragma once

#include <gtest/gtest.h>

#include <string>

#include "cardis/types/hll/registers.h"

namespace cardis::types::hll {

/// Runs a test once on each instruction set that this CPU has.
class SimdTest : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    use_simd_target(GetParam());
    ASSERT_EQ(simd_target(), GetParam());
  }
  void TearDown() override { use_simd_target(simd_targets().front()); }
};

#define CARDIS_ON_EVERY_TARGET(Suite)                                           \
  INSTANTIATE_TEST_SUITE_P(Targets, Suite, ::testing::ValuesIn(simd_targets()), \
                           [](const auto& target) { return target.param; })

}  // namespace cardis::types::hll
