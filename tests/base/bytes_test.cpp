#include "cardis/base/bytes.h"

#include <gtest/gtest.h>

#include <string>

namespace cardis {
namespace {

TEST(Bytes, DifferInAnyPositionAtAnyLength) {
  for (std::size_t size = 0; size <= 40; ++size) {
    const std::string text(size, 'a');
    EXPECT_TRUE(equal_bytes(text, std::string(size, 'a')));
    EXPECT_FALSE(equal_bytes(text, text + 'a'));
    for (std::size_t at = 0; at < size; ++at) {
      std::string other = text;
      other[at] = 'b';
      EXPECT_FALSE(equal_bytes(text, other)) << size << ' ' << at;
    }
  }
}

}  // namespace
}  // namespace cardis
