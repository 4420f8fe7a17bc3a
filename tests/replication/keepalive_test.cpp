#include "replication/keepalive.h"

#include <gtest/gtest.h>
#include <sys/socket.h>

#include <array>

namespace cardis::replication {
namespace {

TEST(ConcurrentKeepalive, SendsNewlinesAndTakesBytesWhileItsOwnerIsBusy) {
  constexpr Millis kPatience = 60'000;
  std::array<int, 2> ends{};
  ASSERT_EQ(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()), 0);
  net::BlockingStream primary(net::Stream(net::Descriptor{ends[0]}), {});
  net::BlockingStream replica(net::Stream(net::Descriptor{ends[1]}), {});
  const std::string sent = std::string(500'000, 'a') + "z";  // more than the socket holds
  Buffer input;
  Keepalive keepalive(replica, input);

  primary.send(sent, kPatience);
  Buffer heard;
  ASSERT_GT(primary.receive_some(heard, kPatience), 0U);
  EXPECT_EQ(heard.view(), std::string(heard.size(), '\n'));
  while (input.size() < sent.size()) keepalive.receive(kPatience);
  EXPECT_TRUE(input.view() == sent);
}

}  // namespace
}  // namespace cardis::replication
