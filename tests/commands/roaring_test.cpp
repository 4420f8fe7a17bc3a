#include <gmock/gmock.h>

#include "support/command_test.h"

namespace cardis::testing {
namespace {

using ::testing::StartsWith;

/// The parameter is the commands' prefix.
class RoaringCommands : public CommandTest, public ::testing::WithParamInterface<std::string> {
 protected:
  std::string r(const std::string& line) { return run(GetParam() + "." + line); }
};

TEST_P(RoaringCommands, AMissingKeyIsEmptyAndStaysMissing) {
  EXPECT_EQ(r("GETBIT k 1"), "0");
  EXPECT_EQ(r("SETBIT k 1 0"), "0");
  EXPECT_EQ(r("DELETEINTARRAY k 1"), "OK");
  EXPECT_EQ(r("GETINTARRAY k"), "[]");
  EXPECT_EQ(r("BITCOUNT k"), "0");
  EXPECT_EQ(r("MIN k"), "-1");
  EXPECT_EQ(r("MAX k"), "-1");
  EXPECT_EQ(r("JACCARD k k"), R"("0")");
  EXPECT_EQ(r("EXPORT k"), "nil");
  EXPECT_EQ(run("EXISTS k"), "0");
}

TEST_P(RoaringCommands, AddsRemovesAndLists) {
  EXPECT_EQ(r("SETBIT k 9 1"), "0");
  EXPECT_EQ(r("APPENDINTARRAY k 70000 3 9 5"), "OK");
  logged();
  EXPECT_EQ(r("SETBIT k 9 1"), "1");
  EXPECT_EQ(r("APPENDINTARRAY k 3 5"), "OK");
  EXPECT_THAT(r("APPENDINTARRAY k 1 -1"), StartsWith("-ERR value is not an integer from 0 to "));
  EXPECT_EQ(logged(), "");
  EXPECT_EQ(r("GETINTARRAY k"), "[3, 5, 9, 70000]");
  EXPECT_EQ(r("RANGEINTARRAY k 1 2"), "[5, 9]");
  EXPECT_EQ(r("RANGEINTARRAY k 3 18446744073709551615"), "[70000]");
  EXPECT_EQ(r("RANGEINTARRAY k 2 1"), "[]");
  EXPECT_EQ(r("SETBIT k 3 0"), "1");
  EXPECT_EQ(r("DELETEINTARRAY k 70000 1"), "OK");
  EXPECT_EQ(r("MIN k"), "5");
  EXPECT_EQ(r("MAX k"), "9");
  EXPECT_EQ(r("SETINTARRAY k 1"), "OK");
  EXPECT_EQ(r("GETINTARRAY k"), "[1]");
}

TEST_P(RoaringCommands, Combines) {
  r("SETINTARRAY a 1 2 3");
  r("SETINTARRAY b 3 4");
  for (const auto& [operation, size] :
       {std::pair("AND", "1"), {"or", "4"}, {"XOR", "3"}, {"DIFF", "2"}}) {
    EXPECT_EQ(r(std::string("BITOPCARD ") + operation + " a b"), size);
    EXPECT_EQ(r(std::string("BITOP ") + operation + " d a b"), size);
  }
  EXPECT_EQ(r("GETINTARRAY d"), "[1, 2]");
  EXPECT_EQ(r("JACCARD a b"), R"("0.25")");
  EXPECT_EQ(r("BITOP OR a a b missing"), "4");
  EXPECT_EQ(r("BITOPCARD AND a b missing"), "0");
  EXPECT_EQ(r("BITOP NAND d a b"), "-ERR syntax error");
}

TEST_P(RoaringCommands, ImportsWhatItExportsAndNothingDamaged) {
  r("SETINTARRAY a 1 100000");
  const std::string bytes = bulk(GetParam() + ".EXPORT a");
  EXPECT_EQ(call({GetParam() + ".IMPORT", "b", bytes}), "OK");
  EXPECT_EQ(call({GetParam() + ".IMPORT", "b", bytes.substr(0, bytes.size() - 1)}),
            "-ERR invalid Roaring bitmap: it ends too soon");
  EXPECT_EQ(r("GETINTARRAY b"), "[1, 100000]");
}

TEST_P(RoaringCommands, NeverReplacesAnotherType) {
  run(GetParam() == "R" ? "R64.SETBIT k 1 1" : "R.SETBIT k 1 1");
  for (const char* line :
       {"SETBIT k 1 1", "SETINTARRAY k 1", "BITOP OR k a", "BITOP OR a k", "IMPORT k x"}) {
    EXPECT_THAT(r(line), StartsWith("-WRONGTYPE")) << line;
  }
}

INSTANTIATE_TEST_SUITE_P(Widths, RoaringCommands, ::testing::Values("R", "R64"));

using RoaringLimits = CommandTest;

TEST_F(RoaringLimits, IdsFillTheirWidth) {
  EXPECT_EQ(run("R.SETBIT a 4294967295 1"), "0");
  EXPECT_EQ(run("R.SETBIT a 4294967296 1"), "-ERR value is not an integer from 0 to 4294967295");
  run("R64.SETINTARRAY b 9223372036854775807 18446744073709551615");
  EXPECT_EQ(run("R64.GETINTARRAY b"), R"([9223372036854775807, "18446744073709551615"])");
}

TEST_F(RoaringLimits, AHugeListIsRefused) {
  constexpr std::uint16_t kContainers = 1000;  // each one full run
  std::vector<std::uint16_t> heads, offsets, runs;
  for (std::uint16_t i = 0; i < kContainers; ++i) {
    heads.insert(heads.end(), {i, 0xffff});
    offsets.insert(offsets.end(), {static_cast<std::uint16_t>(129 + 8 * kContainers + 6 * i), 0});
    runs.insert(runs.end(), {1, 0, 0xffff});
  }
  std::string bytes = "\x3b\x30\xe7\x03" + std::string(125, '\xff');
  for (const auto* part : {&heads, &offsets, &runs}) {
    bytes.append(reinterpret_cast<const char*>(part->data()), 2 * part->size());
  }
  ASSERT_EQ(call({"R.IMPORT", "k", bytes}), "OK");
  EXPECT_EQ(run("R.BITCOUNT k"), "65536000");
  EXPECT_THAT(run("R.GETINTARRAY k"), StartsWith("-ERR a reply may list at most"));
  EXPECT_EQ(run("R.RANGEINTARRAY k 65535998 99999999999"), "[65535998, 65535999]");
}

}  // namespace
}  // namespace cardis::testing
