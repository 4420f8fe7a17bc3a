#include "support/command_test.h"

namespace cardis::testing {
namespace {

class BloomCommands : public CommandTest {
 protected:
  void expect_log_to_rebuild(const std::string& key) {
    TestInstance copy;
    TestClient replay(copy.instance, engine::Origin::kReplay);
    replay.feed(server.take_log());
    EXPECT_EQ(TestClient(copy.instance).bulk("DUMP " + key), bulk("DUMP " + key));
  }
};

TEST_F(BloomCommands, AddsAndLooksUp) {
  EXPECT_EQ(run("BF.MEXISTS f a b"), "[0, 0]");
  EXPECT_EQ(run("BF.CARD f"), "0");
  EXPECT_EQ(run("BF.MADD f a b a"), "[1, 1, 0]");
  EXPECT_EQ(run("BF.ADD f a"), "0");
  EXPECT_EQ(logged(), "BF.MADD f a b a");
  EXPECT_EQ(run("BF.CARD f"), "2");
  EXPECT_EQ(run("BF.INFO f capacity"), "[100]");
  run("HELLO 3");
  EXPECT_EQ(run("BF.ADD f c"), "true");
  EXPECT_EQ(run("BF.MEXISTS f c z"), "[true, false]");
  EXPECT_EQ(run("BF.INFO f capacity"), "{Capacity: 100}");
}

TEST_F(BloomCommands, InsertUsesItsSettingsOnlyToCreate) {
  EXPECT_EQ(run("BF.INSERT f NOCREATE ITEMS a"), "-ERR not found");
  EXPECT_EQ(run("BF.INSERT f CAPACITY 2 ERROR 0.001 EXPANSION 3 ITEMS a b c"), "[1, 1, 1]");
  EXPECT_EQ(run("BF.INSERT f CAPACITY 99 NOCREATE ITEMS items"), "[1]");
  const std::string size = run("BF.INFO f SIZE");
  EXPECT_EQ(run("BF.INFO f"),
            "[Capacity, 8, Size, " + size.substr(1, size.size() - 2) +
                ", Number of filters, 2, Number of items inserted, 4, Expansion rate, 3]");
}

TEST_F(BloomCommands, AddingStopsAtTheFirstItemThatFindsNoRoom) {
  EXPECT_EQ(run("BF.RESERVE f 0.001 2 NONSCALING"), "OK");
  EXPECT_EQ(run("BF.MADD f a b a c a d"), "[1, 1, 0, -ERR non scaling filter is full]");
  EXPECT_EQ(run("BF.ADD f c"), "-ERR non scaling filter is full");
  EXPECT_EQ(run("BF.ADD f a"), "0");
  EXPECT_EQ(run("BF.CARD f"), "2");
  expect_log_to_rebuild("f");
  run("HELLO 3");
  EXPECT_EQ(run("BF.INSERT f ITEMS b c a"), "[false, -ERR non scaling filter is full]");
}

TEST_F(BloomCommands, EachWayToAskForAFilterThatNeverGrows) {
  for (const char* command :
       {"BF.RESERVE f 0.001 1 EXPANSION 0", "BF.RESERVE f 0.001 1 EXPANSION 0 NONSCALING",
        "BF.INSERT f CAPACITY 1 EXPANSION 0 ITEMS a",
        "BF.INSERT f CAPACITY 1 EXPANSION 2 NONSCALING ITEMS a"}) {
    SCOPED_TRACE(command);
    run("DEL f");
    run(command);
    run("BF.ADD f a");
    EXPECT_EQ(run("BF.ADD f b"), "-ERR non scaling filter is full");
    EXPECT_EQ(run("BF.INFO f EXPANSION"), "[nil]");
    expect_log_to_rebuild("f");
  }
}

TEST_F(BloomCommands, AnotherTypeHoldsNoItemsAndTakesNone) {
  run("SET s text");
  EXPECT_EQ(run("BF.EXISTS s a"), "0");
  EXPECT_EQ(run("BF.MEXISTS s a b"), "[0, 0]");
  for (const char* command : {"BF.ADD s a", "BF.SCANDUMP s 0", "BF.LOADCHUNK s 1 x"}) {
    EXPECT_TRUE(run(command).starts_with("-WRONGTYPE")) << command;
  }
  run("HELLO 3");
  EXPECT_EQ(run("BF.EXISTS s a"), "false");
}

TEST_F(BloomCommands, AChunkCarriesTheWholeFilter) {
  run("BF.INSERT f CAPACITY 2 ITEMS a b c d e");
  const std::string chunk = bulk("DUMP f");
  EXPECT_TRUE(run("BF.SCANDUMP f 0").starts_with("[1, "));
  EXPECT_TRUE(run("BF.SCANDUMP f 1").starts_with("[0, "));
  EXPECT_EQ(run("BF.SCANDUMP f 2"), "-ERR invalid iterator");
  EXPECT_EQ(run("BF.SCANDUMP g 0"), "-ERR not found");
  run("BF.ADD g replaced");
  EXPECT_EQ(run("BF.LOADCHUNK g 1 " + quote(chunk)), "OK");
  EXPECT_EQ(bulk("DUMP g"), chunk);
  expect_log_to_rebuild("g");
}

TEST_F(BloomCommands, AForeignChunkChangesNothing) {
  run("BF.ADD f a");
  run("SET s text");
  const std::string chunk = bulk("DUMP f");
  for (const std::string& arguments :
       {"9 " + quote(chunk), "1 " + quote(chunk.substr(1)), "1 " + quote(bulk("DUMP s"))}) {
    EXPECT_TRUE(run("BF.LOADCHUNK f " + arguments).starts_with("-ERR received bad data"));
  }
  EXPECT_EQ(bulk("DUMP f"), chunk);
}

TEST_F(BloomCommands, BadSettingsMakeNoKey) {
  for (const auto& [settings, error] : {
           std::pair("x 10", "bad error rate"),
           {"nan 10", "error rate should be between 0 and 1"},
           {"1 10", "error rate should be between 0 and 1"},
           {"0.1 -1", "bad capacity"},
           {"0.1 0", "capacity should be larger than 0"},
           {"0.01 99999999999", "that capacity and error rate would need more than 512 MiB"},
           {"0.1 10 EXPANSION -1", "bad expansion"},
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
