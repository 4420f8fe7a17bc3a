#include "cardis/types/string/string.h"

#include <gtest/gtest.h>

#include <cstring>
#include <random>
#include <string>

#include "cardis/base/error.h"

namespace cardis::types {
namespace {

TEST(String, ShortValuesNeedNoHeap) {
  EXPECT_EQ(String(std::string(String::kInlineCapacity, 'x')).memory_usage(), 0);
  EXPECT_GE(String(std::string(String::kInlineCapacity + 1, 'x')).memory_usage(), 24);
}

TEST(String, RandomEditsMatchAModel) {
  std::mt19937 random(1);
  String string;
  std::string model;
  for (int step = 0; step < 5000; ++step) {
    const std::string bytes(random() % (1U << (random() % 15)), static_cast<char>(step));
    switch (random() % 4) {
      case 0:
        string.assign(bytes);
        model = bytes;
        break;
      case 1:
        string.append(bytes);
        model += bytes;
        break;
      case 2:
        string.resize(bytes.size());
        model.resize(bytes.size());
        break;
      default:
        String moved(std::move(string));
        string = std::move(moved);
    }
    ASSERT_EQ(string.view(), model);
  }
}

TEST(String, AssignGivesUpABlockThatIsMuchTooLarge) {
  String string(std::string(100'000, 'x'));
  string.assign(std::string(100, 'y'));
  EXPECT_LE(string.memory_usage(), 128);
}

TEST(String, AppendingMovesTheBytesRarely) {
  String string;
  int moves = 0;
  for (int i = 0; i < 100'000; ++i) {
    const std::size_t before = string.memory_usage();
    string.append("x");
    moves += string.memory_usage() != before;
  }
  EXPECT_LT(moves, 30);
}

TEST(String, RefusesToOutgrowItsLimit) {
  String string("kept");
  EXPECT_THROW(string.resize(String::kMaxSize + 1), InvalidInput);
  EXPECT_EQ(string.view(), "kept");
}

TEST(String, AnnexSurvivesItsOwnersEdits) {
  String string("abc");
  std::memcpy(string.attach_annex(7, 8), "12345678", 8);
  string.resize_keeping_annex(2000);
  std::memset(string.data_keeping_annex() + 3, 'x', 1997);
  EXPECT_EQ(string.annex_tag(), 7);
  EXPECT_EQ(std::string_view(string.annex(), 8), "12345678");
  EXPECT_EQ(string.view(), "abc" + std::string(1997, 'x'));
}

TEST(String, OrdinaryEditsDropTheAnnex) {
  using Edit = void (*)(String&);
  for (const Edit edit : std::initializer_list<Edit>{
           [](String& s) { s.assign(std::string(100, 'y')); }, [](String& s) { s.append("y"); },
           [](String& s) { s.resize(99); }, [](String& s) { s.resize(101); },
           [](String& s) { s.overwrite(100); }, [](String& s) { s.mutable_data(); }}) {
    String string(std::string(100, 'x'));
    string.attach_annex(1, 8);
    edit(string);
    EXPECT_EQ(string.annex_tag(), 0);
  }
}

}  // namespace
}  // namespace cardis::types
