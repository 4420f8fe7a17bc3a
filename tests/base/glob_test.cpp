#include "cardis/base/glob.h"

#include <gtest/gtest.h>

#include <random>
#include <string>

#include "cardis/base/error.h"

namespace cardis {
namespace {

bool glob(std::string_view pattern, std::string_view text) { return Glob(pattern).matches(text); }

/// The textbook table, for patterns of literals, '?' and '*'.
bool reference_glob(std::string_view pattern, std::string_view text) {
  std::vector<char> reached(text.size() + 1);
  reached[0] = 1;
  for (const char part : pattern) {
    std::vector<char> next(text.size() + 1);
    for (std::size_t i = 0; i <= text.size(); ++i) {
      next[i] = static_cast<char>(part == '*' ? reached[i] || (i > 0 && next[i - 1])
                                              : i > 0 && reached[i - 1] &&
                                                    (part == '?' || part == text[i - 1]));
    }
    reached = next;
  }
  return reached.back() != 0;
}

TEST(Glob, Wildcards) {
  EXPECT_TRUE(glob("", ""));
  EXPECT_TRUE(glob("*", ""));
  EXPECT_TRUE(glob("uv:*:2026-??", "uv:home:2026-03"));
  EXPECT_TRUE(glob("*home*", "uv:home:2026"));
  EXPECT_FALSE(glob("", "a"));
  EXPECT_FALSE(glob("a*a", "a"));
  EXPECT_FALSE(glob("uv:?", "uv:"));
}

TEST(Glob, Classes) {
  EXPECT_TRUE(glob("[abc]", "b"));
  EXPECT_TRUE(glob("[a-c]", "b"));
  EXPECT_TRUE(glob("[c-a]", "b"));
  EXPECT_TRUE(glob("[^a-c]", "d"));
  EXPECT_TRUE(glob("[\\]]", "]"));
  EXPECT_TRUE(glob("[ab", "b"));
  EXPECT_TRUE(glob("[^]", "x"));
  EXPECT_FALSE(glob("[^a-c]", "b"));
  EXPECT_FALSE(glob("[]", "]"));
  EXPECT_FALSE(glob("[", "["));
}

TEST(Glob, EscapesAndBinaryText) {
  EXPECT_TRUE(glob("a\\*", "a*"));
  EXPECT_FALSE(glob("a\\*", "ab"));
  EXPECT_TRUE(glob("a\\", "a\\"));
  EXPECT_TRUE(glob(std::string("?\0*\xff", 4), std::string("a\0bc\xff", 5)));
}

TEST(Glob, IgnoresCaseOnRequest) {
  EXPECT_FALSE(glob("MAX*", "maxmemory"));
  EXPECT_TRUE(Glob("MAX[L-N]*", Glob::Case::kIgnore).matches("maxmemory"));
  EXPECT_FALSE(Glob("[^A]", Glob::Case::kIgnore).matches("a"));
}

TEST(Glob, AgreesWithAReferenceAcrossWordBoundaries) {
  std::mt19937 random(7);
  int matched = 0;
  for (int round = 0; round < 1000; ++round) {
    std::string text(random() % (round % 10 == 0 ? 250 : 12), ' ');
    for (char& byte : text) byte = "ab"[random() % 2];
    std::string pattern;
    for (std::size_t i = 0; i < text.size(); ++i) {
      const bool star = random() % 8 == 0;
      pattern += star ? '*' : random() % 8 == 0 ? '?' : text[i];
      if (star) i += random() % 3;
    }
    if (!text.empty() && random() % 2 == 0) text[random() % text.size()] = 'c';
    ASSERT_EQ(glob(pattern, text), reference_glob(pattern, text)) << pattern << " on " << text;
    matched += glob(pattern, text) ? 1 : 0;
  }
  EXPECT_GT(matched, 300);
  EXPECT_LT(matched, 900);
}

TEST(Glob, FinishesOnPatternsThatDefeatBacktracking) {
  std::string pattern;
  for (int i = 0; i < 1000; ++i) pattern += "a*";
  EXPECT_FALSE(glob(pattern + "b*", std::string(50'000, 'a')));
  EXPECT_TRUE(glob(pattern + "b*", std::string(50'000, 'a') + "b"));
}

TEST(Glob, RefusesAPatternPastTheLimit) {
  const std::string longest(Glob::kMaxPatternSize - 2, 'a');
  EXPECT_TRUE(glob("*" + longest + "*", longest));
  EXPECT_THROW(Glob(longest + "aaa"), InvalidInput);
}

}  // namespace
}  // namespace cardis
