#include "commands/info/info.h"

#include <gmock/gmock.h>

#include "support/command_test.h"

namespace cardis::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::Not;

class Info : public CommandTest {
 protected:
  void sample() {
    engine::Instance& instance = server.instance;
    instance.sampler.sample(instance.clock.now(), instance.stats, instance.used_memory());
  }
  std::string field(const std::string& name) {
    const std::string text = bulk("INFO all");
    const std::size_t line = text.find("\n" + name + ":");
    if (line == std::string::npos) return "(absent)";
    const std::size_t start = line + name.size() + 2;
    return text.substr(start, text.find('\r', start) - start);
  }
};

TEST_F(Info, ChoosesSections) {
  EXPECT_EQ(bulk("INFO keyspace CLUSTER x"),
            "# Cluster\r\ncluster_enabled:0\r\n\r\n# Keyspace\r\n");
  EXPECT_THAT(bulk("INFO"),
              ::testing::AllOf(HasSubstr("# Memory"), Not(HasSubstr("# Commandstats"))));
  EXPECT_THAT(bulk("INFO default commandstats"), MatchesRegex("# Server.*# Commandstats.*"));
}

TEST_F(Info, CountsWhatHappened) {
  for (const char* line : {"SET a 1", "SET b 1 EX 9", "GET a", "GET c", "GET", "SADD a x"})
    run(line);
  EXPECT_EQ(field("total_commands_processed"), "5");
  EXPECT_EQ(field("db0"), "keys=2,expires=1,avg_ttl=0");
  EXPECT_EQ(field("keyspace_hits"), "1");
  EXPECT_EQ(field("keyspace_misses"), "1");
  EXPECT_EQ(field("errorstat_WRONGTYPE"), "count=1");
  EXPECT_THAT(
      field("cmdstat_get"),
      MatchesRegex("calls=2,usec=[0-9]+,usec_per_call=[0-9.]+,rejected_calls=1,failed_calls=0"));
  EXPECT_EQ(run("CONFIG RESETSTAT"), "OK");
  EXPECT_EQ(field("keyspace_hits"), "0");
  EXPECT_EQ(field("cmdstat_get"), "(absent)");
  EXPECT_EQ(field("errorstat_WRONGTYPE"), "(absent)");
}

TEST_F(Info, RatesAndUptimeFollowTheClock) {
  sample();
  for (int i = 0; i < 100; ++i) run("PING");
  server.clock.advance(2000);
  sample();
  EXPECT_EQ(field("instantaneous_ops_per_sec"), "50");
  EXPECT_EQ(field("uptime_in_seconds"), "2");
}

TEST_F(Info, MemoryRisesFallsAndKeepsItsPeak) {
  const double before = std::stod(field("used_memory"));
  run("SETRANGE a 8000000 x");
  sample();
  EXPECT_GT(std::stod(field("used_memory")), before + 8e6);
  run("FLUSHALL");
  EXPECT_LT(std::stod(field("used_memory")), before + 1e6);
  EXPECT_GT(std::stod(field("used_memory_peak")), before + 8e6);
  run("CONFIG SET maxmemory 1536kb");
  EXPECT_EQ(field("maxmemory_human"), "1.50M");
}

TEST_F(Info, CountsClients) {
  TestClient other(server.instance);
  other.run("WATCH k");
  EXPECT_EQ(field("connected_clients"), "2");
  EXPECT_EQ(field("watching_clients"), "1");
}

TEST(InfoWriter, AValueCannotForgeAField) {
  commands::InfoWriter out;
  out.field("file", "a\r\nrole:master");
  EXPECT_EQ(out.text(), "file:a  role:master\r\n");
}

}  // namespace
}  // namespace cardis::testing
