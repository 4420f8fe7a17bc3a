#include "cardis/resp/writer.h"

#include <gtest/gtest.h>

#include <string>

namespace cardis::resp {
namespace {

std::string write_every_type(int protocol) {
  Writer writer;
  writer.set_protocol(protocol);
  writer.map(1);
  writer.set(2);
  writer.null();
  writer.null_array();
  writer.boolean(true);
  writer.real(0.25);
  writer.verbatim("hi");
  writer.integer(INT64_MIN);
  return std::string(writer.buffer().view());
}

TEST(Writer, SpellsEachTypeInBothProtocols) {
  EXPECT_EQ(write_every_type(2),
            "*2\r\n*2\r\n$-1\r\n*-1\r\n:1\r\n$4\r\n0.25\r\n$2\r\nhi\r\n:-9223372036854775808\r\n");
  EXPECT_EQ(write_every_type(3),
            "%1\r\n~2\r\n_\r\n_\r\n#t\r\n,0.25\r\n=6\r\ntxt:hi\r\n:-9223372036854775808\r\n");
}

TEST(Writer, KeepsAnErrorOnOneLine) {
  Writer writer;
  writer.error("ERR a\r\n+OK");
  EXPECT_EQ(writer.buffer().view(), "-ERR a  +OK\r\n");
}

TEST(Writer, StopsGrowingAtItsLimit) {
  Writer writer;
  writer.set_limit(10000);
  for (int i = 0; i < 1000; ++i) writer.bulk(std::string(1000, 'x'));
  EXPECT_TRUE(writer.overflowed());
  EXPECT_LE(writer.buffer().capacity(), 20000U);
}

}  // namespace
}  // namespace cardis::resp
