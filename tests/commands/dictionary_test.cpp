#include "support/command_test.h"

namespace cardis::testing {
namespace {

using DictionaryCommands = CommandTest;

TEST_F(DictionaryCommands, AssignsEachMemberOneId) {
  EXPECT_EQ(run("DICT.ID d a b a"), "[0, 1, 0]");
  EXPECT_EQ(run("DICT.ID d b a"), "[1, 0]");
  EXPECT_EQ(run("DICT.FIND d c b"), "[nil, 1]");
  EXPECT_EQ(logged(), "DICT.ID d a b a");
  EXPECT_EQ(run("DICT.ID d b c"), "[1, 2]");
  EXPECT_EQ(run("DICT.MEMBER d 2 3 4294967296"), R"(["c", nil, nil])");
  EXPECT_EQ(run("DICT.CARD d"), "3");
}

TEST_F(DictionaryCommands, ReadsAndRefusalsMakeNoKey) {
  EXPECT_EQ(run("DICT.FIND d a"), "[nil]");
  EXPECT_EQ(run("DICT.CARD d"), "0");
  EXPECT_EQ(run("DICT.MEMBER d 0 x"),
            "-ERR value is not an integer from 0 to 18446744073709551615");
  EXPECT_EQ(call({"DICT.ID", "d", "a", std::string(65'537, 'x')}),
            "-ERR a dictionary member may have at most 65536 bytes");
  EXPECT_EQ(run("EXISTS d"), "0");
}

}  // namespace
}  // namespace cardis::testing
