#include "support/command_test.h"

namespace cardis::testing {
namespace {

using BitmapCommands = CommandTest;

TEST_F(BitmapCommands, BitsAreThoseOfAString) {
  EXPECT_EQ(run("SETBIT b 1 1"), "0");
  EXPECT_EQ(run("SETBIT b 7 1"), "0");
  EXPECT_EQ(bulk("GET b"), "A");
  EXPECT_EQ(run("GETBIT b 7"), "1");
  EXPECT_EQ(run("GETBIT b 4294967295"), "0");
  logged();
  EXPECT_EQ(run("SETBIT b 7 1"), "1");
  EXPECT_EQ(run("SETBIT b 23 0"), "0");
  EXPECT_EQ(logged(), "SETBIT b 23 0");
  EXPECT_EQ(run("STRLEN b"), "3");
}

TEST_F(BitmapCommands, RefusesAHugeOffsetBeforeMakingTheKey) {
  EXPECT_EQ(run("SETBIT b 4294967296 1"), "-ERR bit offset is not an integer or out of range");
  EXPECT_EQ(run("SETBIT b 1 2"), "-ERR bit is not an integer or out of range");
  EXPECT_EQ(run("EXISTS b"), "0");
}

TEST_F(BitmapCommands, RangesCountFromEitherEndInBytesOrBits) {
  run(R"(SET b "\xff\xf0\xff")");
  EXPECT_EQ(run("BITCOUNT b"), "20");
  EXPECT_EQ(run("BITCOUNT b -2 -1"), "12");
  EXPECT_EQ(run("BITCOUNT b 10 17 BIT"), "4");
  EXPECT_EQ(run("BITCOUNT b -9223372036854775808 9223372036854775807"), "20");
  EXPECT_EQ(run("BITPOS b 0"), "12");
  EXPECT_EQ(run("BITPOS b 1 12 -1 BIT"), "16");
  EXPECT_EQ(run("BITPOS b 0 2"), "24");
  EXPECT_EQ(run("BITPOS b 0 2 -1"), "-1");
}

TEST_F(BitmapCommands, CombinesIntoOneOfTheSources) {
  run(R"(MSET a "\x0f\xff" b "\x3c")");
  EXPECT_EQ(run("BITOP DIFF a a b missing"), "2");
  EXPECT_EQ(bulk("GET a"), "\x03\xff");
  EXPECT_EQ(run("BITOP AND a missing"), "0");
  EXPECT_EQ(run("EXISTS a"), "0");
}

TEST_F(BitmapCommands, EditingASketchIsSeenByItsCommands) {
  run("PFADD h a");
  run("PFDEBUG TODENSE h");
  EXPECT_EQ(run("PFCOUNT h"), "1");
  run("SETBIT h 135 1");  // the first register's lowest bit
  run("PFADD h b");
  EXPECT_EQ(run("PFCOUNT h"), "3");
}

}  // namespace
}  // namespace cardis::testing
