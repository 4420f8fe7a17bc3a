#include "support/command_test.h"

namespace cardis::testing {
namespace {

using Transactions = CommandTest;

TEST_F(Transactions, RefuseCommandsOutOfPlace) {
  EXPECT_EQ(run("EXEC"), "-ERR EXEC without MULTI");
  EXPECT_EQ(run("DISCARD"), "-ERR DISCARD without MULTI");
  EXPECT_EQ(run("MULTI"), "OK");
  EXPECT_EQ(run("MULTI"), "-ERR MULTI calls can not be nested");
  EXPECT_EQ(run("WATCH k"), "-ERR WATCH inside MULTI is not allowed");
  EXPECT_EQ(run("UNWATCH"), "QUEUED");
  EXPECT_EQ(run("EXEC"), "[OK]");
}

}  // namespace
}  // namespace cardis::testing
