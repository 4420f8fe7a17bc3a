#include <gtest/gtest.h>
#include <poll.h>

#include <atomic>

#include "cardis/journal/log_file.h"
#include "server/live_server.h"
#include "support/simulated_disk.h"

namespace cardis::testing {
namespace {

class ConcurrentHeldReplies : public ::testing::Test {
 protected:
  ConcurrentHeldReplies() {
    // Each loop is past its start, and one of the other two is not the writer's.
    for (SocketClient* client : {&writer_, &first_, &second_}) client->run("PING");
    journal_.switch_file(std::make_shared<journal::LogFile>(disk_.create("log")));
    journal_.retry();
    journal_.admit(1000);
  }

  static bool is_silent(const SocketClient& client) {
    pollfd readable{.fd = client.descriptor(), .events = POLLIN};
    return poll(&readable, 1, 100) == 0;
  }

  SimulatedDisk disk_;
  std::atomic<bool> disk_is_busy_ = false;
  LiveServer server_;
  journal::Journal& journal_ = server_.instance.journal;
  SocketClient writer_{server_};
  SocketClient first_{server_};
  SocketClient second_{server_};
};

TEST_F(ConcurrentHeldReplies, WaitForAnotherClientsWriteThatTheyObserved) {
  disk_.set_hook([this](auto, const auto&) {
    disk_is_busy_ = true;
    disk_is_busy_.wait(true);
    return 0;
  });
  writer_.send("PFADD uv visitor\r\n");
  ASSERT_TRUE(eventually([&] { return disk_is_busy_.load(); }));
  first_.send("PFADD uv visitor\r\n");
  second_.send("EXISTS uv\r\n");
  EXPECT_TRUE(is_silent(writer_) && is_silent(first_) && is_silent(second_));

  disk_is_busy_ = false;
  disk_is_busy_.notify_all();
  EXPECT_EQ(writer_.read() + first_.read() + second_.read(), "101");
}

TEST_F(ConcurrentHeldReplies, LeaveOnlyOnceAFailedWriteHasBeenMade) {
  disk_.fail("write");
  writer_.send("PFADD uv visitor\r\n");
  ASSERT_TRUE(eventually([&] { return !journal_.failure().empty(); }));
  EXPECT_EQ(first_.run("PFADD uv visitor").substr(0, 7), "MISCONF");
  EXPECT_EQ(second_.run("EXISTS uv").substr(0, 7), "MISCONF");
  EXPECT_EQ(second_.run("PING"), "PONG");
  EXPECT_TRUE(is_silent(writer_));

  disk_.heal();
  journal_.retry();
  EXPECT_EQ(writer_.read(), "1");
}

}  // namespace
}  // namespace cardis::testing
