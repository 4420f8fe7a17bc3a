#include "support/command_test.h"

namespace cardis::testing {
namespace {

using BloomCommands = CommandTest;

TEST_F(BloomCommands, AddsAndLooksUp) {
  EXPECT_EQ(run("BF.MEXISTS f a b"), "[0, 0]");
  EXPECT_EQ(run("BF.CARD f"), "0");
  EXPECT_EQ(run("BF.MADD f a b a"), "[1, 1, 0]");
  EXPECT_EQ(run("BF.ADD f a"), "0");
  EXPECT_EQ(logged(), "BF.MADD f a b a");
  EXPECT_EQ(run("BF.CARD f"), "2");
  EXPECT_EQ(run("BF.INFO f capacity"), "100");
  run("HELLO 3");
  EXPECT_EQ(run("BF.ADD f c"), "true");
  EXPECT_EQ(run("BF.MEXISTS f c z"), "[true, false]");
}

TEST_F(BloomCommands, InsertUsesItsSettingsOnlyToCreate) {
  EXPECT_EQ(run("BF.INSERT f NOCREATE ITEMS a"), "-ERR not found");
  EXPECT_EQ(run("BF.INSERT f CAPACITY 2 ERROR 0.001 EXPANSION 3 ITEMS a b c"), "[1, 1, 1]");
  EXPECT_EQ(run("BF.INSERT f CAPACITY 99 NOCREATE ITEMS items"), "[1]");
  EXPECT_EQ(run("BF.INFO f"),
            "[Capacity, 8, Size, " + run("BF.INFO f SIZE") +
                ", Number of filters, 2, Number of items inserted, 4, Expansion rate, 3]");
}

TEST_F(BloomCommands, AFullFilterRefusesEachNewItemAndReplaysAlike) {
  EXPECT_EQ(run("BF.RESERVE f 0.001 2 NONSCALING"), "OK");
  EXPECT_EQ(run("BF.MADD f a b c a"), "[1, 1, -ERR nonscaling filter is full, 0]");
  EXPECT_EQ(run("BF.ADD f c"), "-ERR nonscaling filter is full");
  EXPECT_EQ(run("BF.INFO f EXPANSION"), "nil");
  TestInstance copy;
  TestClient replay(copy.instance, engine::Origin::kReplay);
  replay.feed(server.take_log());
  EXPECT_EQ(TestClient(copy.instance).bulk("DUMP f"), bulk("DUMP f"));
}

TEST_F(BloomCommands, BadSettingsMakeNoKey) {
  for (const auto& [settings, error] : {
           std::pair("x 10", "Bad error rate"),
           {"nan 10", "error rate should be between 0 and 1"},
           {"1 10", "error rate should be between 0 and 1"},
           {"0.1 -1", "Bad capacity"},
           {"0.1 0", "capacity should be larger than 0"},
           {"0.01 99999999999", "that capacity and error rate would need more than 512 MiB"},
           {"0.1 10 EXPANSION 0", "expansion should be greater or equal to 1"},
           {"0.1 10 EXPANSION 2 NONSCALING", "nonscaling filters cannot expand"},
           {"0.1 10 EXPANSION", "syntax error"},
       }) {
    EXPECT_EQ(run(std::string("BF.RESERVE f ") + settings), std::string("-ERR ") + error);
  }
  EXPECT_EQ(run("BF.INSERT f CAPACITY 5 a"), "-ERR syntax error");
  EXPECT_EQ(run("BF.INFO f"), "-ERR not found");
  run("BF.ADD f a");
  EXPECT_EQ(run("BF.RESERVE f 0.1 10"), "-ERR item exists");
}

}  // namespace
}  // namespace cardis::testing
