#include <ranges>
#include <thread>

#include "support/command_test.h"

namespace cardis::testing {
namespace {

using engine::Origin;
using statistics::Stat;

class Executor : public CommandTest {
 protected:
  void limit_memory(std::size_t bytes, config::EvictionPolicy policy) {
    server.config.update([&](config::Settings& settings) {
      settings.maxmemory = bytes;
      settings.maxmemory_policy = policy;
    });
  }
  std::size_t key_count() const { return server.instance.keyspace.count(0).keys; }
  void expire_in_background() {
    while (client.housekeeper.expiry.step()) {
    }
  }

  const std::string large = std::string(10'000, 'x');
};

TEST_F(Executor, ExplainsRequestsThatItCannotRun) {
  EXPECT_EQ(run("foo"), "-ERR unknown command 'foo'");
  EXPECT_EQ(run("foo a b"), "-ERR unknown command 'foo', with args beginning with: 'a' 'b' ");
  EXPECT_EQ(run("config|get a"),
            "-ERR unknown command 'config|get', with args beginning with: 'a' ");
  EXPECT_EQ(run("gEt"), "-ERR wrong number of arguments for 'get' command");
  EXPECT_EQ(run("CONFIG"), "-ERR wrong number of arguments for 'config' command");
  EXPECT_EQ(run("CONFIG GET"), "-ERR wrong number of arguments for 'config|get' command");
  EXPECT_EQ(run("config foo"), "-ERR unknown subcommand 'foo'. Try CONFIG HELP.");
}

TEST_F(Executor, HangsUpOnBrowsers) {
  EXPECT_EQ(run("POST / HTTP/1.1"), "");
  EXPECT_EQ(client.session.state, engine::SessionState::kKilled);
}

TEST_F(Executor, LogsChangesAndNothingElse) {
  for (const char* line : {"PFADD k a", "PFADD k a", "GET k", "DEL missing", "INCR k"}) run(line);
  EXPECT_EQ(logged(), "PFADD k a");
}

TEST_F(Executor, LogsAnExpiryBeforeTheCommandThatMetIt) {
  run("SET k 5 PX 10");
  logged();
  server.clock.advance(11);
  EXPECT_EQ(run("INCR k"), "1");
  EXPECT_EQ(logged(), "MULTI\nDEL k\nINCR k\nEXEC");
}

TEST_F(Executor, AReadThatSharesLocksStillRemovesAnExpiredKey) {
  run("MSET a 1 c 3");
  run("SET b 2 PX 10");
  logged();
  server.clock.advance(11);
  EXPECT_EQ(run("MGET a b c"), R"(["1", nil, "3"])");
  EXPECT_EQ(logged(), "DEL b");
  EXPECT_EQ(server.instance.stats.total(Stat::kKeyspaceHits), 2U);
  EXPECT_EQ(server.instance.stats.total(Stat::kKeyspaceMisses), 1U);
}

TEST_F(Executor, UnionsDoNotWaitForOtherReaders) {
  run("PFADD a 1 2");
  run("PFADD b 2 3");
  store::Transactor reader(server.instance.keyspace);
  reader.declare("a");
  reader.begin(server.clock.now(), store::Mode::kShared);
  EXPECT_EQ(run("PFCOUNT a b"), "3");
}

TEST_F(Executor, KnowsEachCommandInAnyCaseAndByNoOtherName) {
  const engine::CommandTable& table = server.instance.commands;
  for (const engine::Command& row : table.rows()) {
    EXPECT_EQ(table.find(to_upper(row.name)), &row);
    for (std::size_t i = 0; i < row.name.size(); ++i) {
      for (int bit = 0; bit < 8; ++bit) {
        std::string name(row.name);
        name[i] = static_cast<char>(name[i] ^ (1 << bit));
        EXPECT_EQ(table.find(name) == &row, to_lower(name) == row.name) << quote(name);
      }
    }
  }
}

TEST_F(Executor, MakesAReadWaitForTheWriteThatItSaw) {
  run("PFADD k a");
  TestClient reader(server.instance);
  EXPECT_EQ(reader.run("PFADD k a"), "0");
  EXPECT_GT(reader.session.observed, 0U);
  EXPECT_EQ(reader.session.observed, server.instance.journal.appended());
}

TEST_F(Executor, ExpiresKeysInTheBackgroundUnlessItIsAReplica) {
  run("SET k v PX 10");
  logged();
  server.clock.advance(11);
  server.instance.is_replica = true;
  expire_in_background();
  EXPECT_EQ(run("GET k"), "nil");
  EXPECT_EQ(key_count(), 1U);

  server.instance.is_replica = false;
  expire_in_background();
  EXPECT_EQ(key_count(), 0U);
  EXPECT_EQ(logged(), "DEL k");
  EXPECT_EQ(server.instance.stats.total(Stat::kExpiredKeys), 1U);
}

TEST_F(Executor, NeverExpiresDuringReplay) {
  TestClient replay(server.instance, Origin::kReplay);
  for (const char* line : {"SET k v PXAT 1", "APPEND k w", "PERSIST k"}) replay.run(line);
  EXPECT_EQ(run("GET k"), R"("vw")");
}

TEST_F(Executor, LetsAnObserverChangeNothing) {
  run("PFADD k a");
  logged();
  TestClient observer(server.instance, Origin::kObserver);
  EXPECT_EQ(observer.run("PFCOUNT k"), "1");
  EXPECT_EQ(observer.run("DEL k"), "-READONLY You can't write against a read only replica.");
  EXPECT_EQ(logged(), "");
}

TEST_F(Executor, RefusesGrowthButNotReadsOrDeletesAboveMaxmemory) {
  call({"SET", "k", large});
  limit_memory(5000, config::EvictionPolicy::kNoEviction);
  EXPECT_EQ(run("SET j v"), "-OOM command not allowed when used memory > 'maxmemory'.");
  EXPECT_EQ(run("STRLEN k"), "10000");
  EXPECT_EQ(run("DEL k"), "1");
  EXPECT_EQ(run("SET j v"), "OK");
}

TEST_F(Executor, EvictsIdleKeysAndLogsThat) {
  constexpr std::size_t kLimit = 1'000'000;
  limit_memory(kLimit, config::EvictionPolicy::kAllKeysLru);
  run("SET hot v");
  for (int i = 0; i < 1000; ++i) {
    server.clock.advance(100);
    run("GET hot");
    ASSERT_EQ(call({"SET", std::to_string(i), large}), "OK");
    ASSERT_LT(server.instance.keyspace.memory_usage(), kLimit + 2 * large.size());
  }
  EXPECT_EQ(run("GET hot"), R"("v")");
  EXPECT_EQ(server.instance.stats.total(Stat::kEvictedKeys), 1001 - key_count());

  TestInstance copy;
  TestClient(copy.instance, Origin::kReplay).feed(server.take_log());
  EXPECT_EQ(copy.instance.keyspace.count(0).keys, key_count());
}

TEST_F(Executor, LogsWhatTheKeysCameToIfACommandFailsAfterAChange) {
  std::vector<std::string> words{"BF.INSERT", "f", "CAPACITY", "1", "EXPANSION", "32768", "ITEMS"};
  words.append_range(std::views::repeat(std::string("x"), 40'000));
  run("CONFIG SET maxmemory 1000000");
  ASSERT_TRUE(call(words).starts_with("-OOM"));
  ASSERT_EQ(run("EXISTS f"), "1") << "the filter was made before it was found too small";

  TestInstance copy;
  TestClient replay(copy.instance, Origin::kReplay);
  replay.feed(server.take_log());
  EXPECT_EQ(replay.run("DEBUG DIGEST"), run("DEBUG DIGEST"));
}

TEST_F(Executor, ReadsTheTimeOnceItHasTheLocks) {
  const auto ttl_after_a_wait = [&] {
    store::Transactor holder(server.instance.keyspace);
    holder.declare("k");
    holder.begin(0);
    client.session.status.active_at = 0;
    std::jthread writer([&] { run("SET k v PX 60"); });
    while (client.session.status.active_at == 0) std::this_thread::yield();
    server.clock.advance(1000);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    holder.release();
    writer.join();
    return run("PTTL k");
  };
  // A try proves nothing if the writer comes to the lock only after it is free.
  EXPECT_TRUE(std::ranges::any_of(std::views::iota(0, 20),
                                  [&](int) { return ttl_after_a_wait() == "60"; }));
}

TEST_F(Executor, EvictsInStepsWhenTheLimitFallsFar) {
  for (int i = 0; i < 1000; ++i) call({"SET", std::to_string(i), large});
  limit_memory(1'000'000, config::EvictionPolicy::kAllKeysRandom);
  EXPECT_EQ(run("SET k v"), "OK");
  EXPECT_GT(key_count(), 900U);
  while (client.housekeeper.eviction.step()) {
  }
  EXPECT_LE(server.instance.keyspace.memory_usage(), 1'000'000U);
}

TEST_F(Executor, GivesTheSameAnswersWhenItPrefetches) {
  Buffer pipeline;
  for (int i = 0; i < 5000; ++i) {
    resp::append_command(pipeline, {"APPEND", std::to_string(i % 100), std::string(500, 'x')});
  }
  client.feed(pipeline.view());
  for (int i = 0; i < 100; ++i) ASSERT_EQ(call({"STRLEN", std::to_string(i)}), "25000");
}

}  // namespace
}  // namespace cardis::testing
