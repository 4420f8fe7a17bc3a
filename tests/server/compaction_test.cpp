#include <gtest/gtest.h>

#include <format>
#include <stop_token>
#include <string>
#include <thread>

#include "cardis/base/block_pool.h"
#include "server/live_server.h"

namespace cardis::testing {
namespace {

constexpr int kGroupsOfKeys = 3000;
constexpr std::size_t kValueBytes = 1000;

/// Changes one family's values in place, which by itself moves none, and reads each back.
void edit_in_place(const LiveServer& server, char family, const std::stop_token& stop) {
  SocketClient client(server);
  for (int step = 0; !stop.stop_requested(); ++step) {
    const std::string key = std::format("{}{}", family, step % kGroupsOfKeys);
    std::string value = std::to_string(step);
    client.run(std::format("SETRANGE {} 0 {}", key, value));
    value.resize(kValueBytes, family);
    ASSERT_EQ(client.run("GET " + key), value);
  }
}

TEST(ConcurrentCompaction, FreesSlabsWhileClientsEditTheValuesInThem) {
  const LiveServer server;
  SocketClient client(server);
  for (int group = 0; group < kGroupsOfKeys; ++group) {
    for (const char family : {'a', 'b', 'c', 'd'}) {
      client.send(std::format("SET {}{} {}\r\n", family, group, std::string(kValueBytes, family)));
    }
    for (int reply = 0; reply < 4; ++reply) ASSERT_EQ(client.read(), "OK");
  }
  const std::size_t filled = block_pool_footprint();
  if (filled == 0) GTEST_SKIP() << "AddressSanitizer builds have no pool";

  const std::jthread first([&](const std::stop_token& stop) { edit_in_place(server, 'a', stop); });
  const std::jthread second([&](const std::stop_token& stop) { edit_in_place(server, 'b', stop); });
  // This leaves every slab half full, so only compaction can give any back.
  for (int group = 0; group < kGroupsOfKeys; ++group) {
    ASSERT_EQ(client.run(std::format("DEL c{0} d{0}", group)), "2");
  }
  const std::size_t deleted = kValueBytes * kGroupsOfKeys * 2;
  EXPECT_TRUE(eventually([&] { return block_pool_footprint() < filled - deleted / 2; }));
}

}  // namespace
}  // namespace cardis::testing
