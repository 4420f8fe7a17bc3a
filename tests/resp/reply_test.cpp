#include "cardis/resp/reply.h"

#include <gtest/gtest.h>

#include <string>

#include "cardis/resp/parser.h"

namespace cardis::resp {
namespace {

constexpr std::string_view kMapReply =
    "*8\r\n+count\r\n:-7\r\n$2\r\ntz\r\n$4\r\na\r\nb\r\n+none\r\n$-1\r\n+list\r\n*1\r\n-ERR no\r\n";

TEST(Reply, ReadsEveryTypeAndLeavesTheRest) {
  const std::string bytes = std::string(kMapReply) + ":1\r\n";
  std::string_view input = bytes;
  const Reply reply = take_reply(input).value();
  EXPECT_EQ(reply.field("count").integer, -7);
  EXPECT_EQ(reply.field("tz").text, "a\r\nb");
  EXPECT_EQ(reply.field("none").type, Reply::Type::kNull);
  EXPECT_TRUE(reply.field("list").elements.at(0).is_error());
  EXPECT_THROW(reply.field("absent"), ProtocolError);
  EXPECT_EQ(input, ":1\r\n");
}

TEST(Reply, WaitsForTheWholeReply) {
  for (std::size_t size = 0; size < kMapReply.size(); ++size) {
    std::string_view input = kMapReply.substr(0, size);
    EXPECT_FALSE(take_reply(input));
    EXPECT_EQ(input.size(), size);
  }
}

TEST(Reply, RefusesWhatIsNotResp) {
  std::string nested;
  for (int i = 0; i < 100; ++i) nested += "*1\r\n";
  for (std::string_view input : {"HTTP/1.1 400\r\n", "\r\n", ":x\r\n", "$\r\n", nested.c_str()}) {
    EXPECT_THROW(take_reply(input), ProtocolError) << input;
  }
}

}  // namespace
}  // namespace cardis::resp
