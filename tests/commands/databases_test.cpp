#include <set>

#include "support/command_test.h"

namespace cardis::testing {
namespace {

using Databases = CommandTest;

std::string digest_after(const std::vector<std::string>& lines) {
  TestInstance server;
  TestClient client(server.instance);
  for (const std::string& line : lines) EXPECT_NE(client.run(line).front(), '-') << line;
  return client.run("DEBUG DIGEST");
}

TEST_F(Databases, FlushesEmptyOneOrAll) {
  for (const char* line : {"SET a 1", "SET b 1", "SELECT 1", "SET a 1", "SELECT 2", "SET a 1"})
    run(line);
  logged();
  EXPECT_EQ(run("FLUSHDB sync async"), "-ERR syntax error");
  EXPECT_EQ(run("DBSIZE"), "1");
  EXPECT_EQ(run("FLUSHDB ASYNC"), "OK");
  EXPECT_EQ(run("DBSIZE"), "0");
  EXPECT_TRUE(logged().ends_with("FLUSHDB ASYNC"));
  run("SELECT 0");
  EXPECT_EQ(run("DBSIZE"), "2");
  EXPECT_EQ(run("FLUSHALL"), "OK");
  EXPECT_EQ(run("DEBUG DIGEST"), std::string(40, '0'));
}

TEST_F(Databases, DigestTellsAnyDifference) {
  const std::vector<std::vector<std::string>> histories = {
      {},
      {"SET a bc"},
      {"SET ab c"},
      {"SET a bd"},
      {"SET a bc EX 10"},
      {"SET a bc EX 11"},
      {"SELECT 1", "SET a bc"},
      {"SADD a bc"},
      {"SET a 1", "SET b 2"},
      {"SET a 2", "SET b 1"},
  };
  std::set<std::string> digests;
  for (const auto& history : histories) digests.insert(digest_after(history));
  EXPECT_EQ(digests.size(), histories.size());
}

TEST_F(Databases, DigestIgnoresOrderAndLayout) {
  EXPECT_EQ(digest_after({"SET a xy", "SADD s x y z", "SADD n 1 2 3"}),
            digest_after({"SADD n 3 x 2 1", "SREM n x", "SADD s z y x", "SET a x", "APPEND a y"}));
}

TEST_F(Databases, DigestLeavesOutExpiredKeys) {
  run("SET a 1 PX 5");
  server.clock.advance(6);
  EXPECT_EQ(run("DEBUG DIGEST"), std::string(40, '0'));
}

}  // namespace
}  // namespace cardis::testing
