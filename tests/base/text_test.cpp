#include "cardis/base/text.h"

#include <gtest/gtest.h>

namespace cardis {
namespace {

using Words = std::vector<std::string>;

TEST(Text, ParsesOnlyCanonicalIntegers) {
  EXPECT_EQ(parse_integer("0"), 0);
  EXPECT_EQ(parse_integer("-9223372036854775808"), INT64_MIN);
  EXPECT_EQ(parse_integer<std::uint64_t>("18446744073709551615"), UINT64_MAX);
  EXPECT_EQ(parse_integer("999999999999999999"), 999'999'999'999'999'999);
  EXPECT_EQ(parse_integer<std::uint8_t>("256"), std::nullopt);
  for (const char* text :
       {"", "-", "+1", "01", "-0", " 1", "1 ", "1.0", "1:", ":", "9223372036854775808"}) {
    EXPECT_EQ(parse_integer(text), std::nullopt) << text;
  }
}

TEST(Text, SplitsWordsByRedisQuotingRules) {
  EXPECT_EQ(split_words(" a\tb \r"), (Words{"a", "b"}));
  EXPECT_EQ(split_words(R"("a b\x41\n\q\xZZ" 'it\'s\n' "" x"y z")"),
            (Words{"a bA\nqxZZ", "it's\\n", "", "xy z"}));
  for (const char* line : {"\"open", "'open", "\"a\"b", "o'brien", "\"a\\"}) {
    EXPECT_EQ(split_words(line), std::nullopt) << line;
  }
}

TEST(Text, QuotedBytesStayOnOneLineAndReadBack) {
  std::string every_byte;
  for (int byte = 0; byte < 256; ++byte) every_byte += static_cast<char>(byte);
  const std::string quoted = quote(every_byte);
  EXPECT_TRUE(std::ranges::all_of(quoted, [](char c) { return c >= ' ' && c <= '~'; }));
  EXPECT_EQ(split_words(quoted), Words{every_byte});
}

}  // namespace
}  // namespace cardis
