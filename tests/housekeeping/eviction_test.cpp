#include "cardis/housekeeping/eviction.h"

#include <gmock/gmock.h>

#include <format>
#include <map>

#include "support/command_test.h"

namespace cardis::testing {
namespace {

using ::testing::StartsWith;

class Eviction : public CommandTest {
 protected:
  /// The keys that `policy` evicts, in order, when no data may stay.
  std::string evicted_by(std::string_view policy) {
    logged();
    run(std::format("CONFIG SET maxmemory 1 maxmemory-policy {}", policy));
    while (client.housekeeper.eviction.step()) {
    }
    run("CONFIG SET maxmemory 0");
    return logged();
  }
};

TEST_F(Eviction, EachPolicyChoosesItsOwnVictims) {
  // In stripes of their own, so that every sample sees all three.
  std::map<std::uint32_t, std::string> by_stripe;
  for (int i = 0; by_stripe.size() < 3; ++i) {
    by_stripe[store::Key(std::to_string(i)).stripe] = std::to_string(i);
  }
  const std::string oldest = by_stripe.begin()->second;
  const std::string older = std::next(by_stripe.begin())->second;
  const std::string soonest = by_stripe.rbegin()->second;
  const auto fill = [&] {
    for (const std::string& rest : {oldest + " v", older + " v EX 90", soonest + " v EX 50"}) {
      run("SET " + rest);
      server.clock.advance(1000);
    }
  };

  run("SET " + oldest + " v");
  EXPECT_EQ(evicted_by("volatile-random"), "");
  EXPECT_EQ(evicted_by("allkeys-random"), "DEL " + oldest);
  fill();
  EXPECT_EQ(evicted_by("noeviction"), "");
  EXPECT_EQ(evicted_by("allkeys-lru"),
            std::format("DEL {}\nDEL {}\nDEL {}", oldest, older, soonest));
  fill();
  EXPECT_EQ(evicted_by("volatile-lru"), std::format("DEL {}\nDEL {}", older, soonest));
  fill();
  EXPECT_EQ(evicted_by("volatile-ttl"), std::format("DEL {}\nDEL {}", soonest, older));
}

TEST_F(Eviction, ADictionaryIsNeverEvicted) {
  for (const char* policy :
       {"allkeys-lru", "allkeys-random", "volatile-lru", "volatile-random", "volatile-ttl"}) {
    run("DICT.ID names ann bob");
    run("EXPIRE names 10");
    run("SET other v EX 100");
    EXPECT_EQ(evicted_by(policy), "DEL other") << policy;
    EXPECT_EQ(run("DICT.CARD names"), "2");
  }
  run("CONFIG SET maxmemory 1");
  EXPECT_THAT(run("DICT.ID names cy"), StartsWith("-OOM"));
}

}  // namespace
}  // namespace cardis::testing
