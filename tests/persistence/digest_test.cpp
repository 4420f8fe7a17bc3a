// Several threads run random commands while snapshots and rewrites go on.

#include <format>
#include <future>
#include <random>

#include "persistence/random_load.h"

namespace cardis::persistence {
namespace {

struct TailFeed final : journal::Feed {
  void receive(std::string_view records, journal::Position /*end*/) noexcept override {
    bytes += records;
  }
  std::string bytes;
};

std::string take_snapshot(Node& node, FunctionRef<void()> at_instant) {
  std::string bytes;
  const auto start = [&] { return at_instant(), std::span<const rdb::AuxField>(); };
  const auto write = [&](std::string_view more) {
    bytes += more;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));  // Lets writers overtake the walk.
  };
  node.keeper.stream_snapshot({start, write}).get();
  return bytes;
}

void rewrite_and_wait(Node& node) {
  const auto failure = std::make_shared<std::promise<std::string>>();
  node.keeper.rewrite([failure](const std::string& text) { failure->set_value(text); });
  EXPECT_EQ(failure->get_future().get(), "");
}

config::Settings quick_settings() {
  config::Settings settings = logged_settings();
  settings.appendfsync = config::FsyncPolicy::kNo;
  return settings;
}

TEST(ConcurrentDigest, LiveDataTheLogAndASnapshotWithItsTailAgree) {
  Files files;
  for (int round = 0; round < 4; ++round) {
    Node node(files, quick_settings());
    const auto tail = std::make_shared<TailFeed>();
    std::string snapshot;
    {
      BackgroundLoad load(node.instance, random_step);
      const auto pass_time = [&] {
        for (int i = 0; i < 3; ++i) load.let_run(100), node.clock.advance(30);
      };
      pass_time();
      snapshot = take_snapshot(node, [&] { node.instance.journal.switch_feed(tail); });
      pass_time();
      if (round % 2 == 0) rewrite_and_wait(node);
      EXPECT_EQ(node.run("SAVE"), "OK");
      pass_time();
    }
    node.instance.journal.retry();
    files = node.disk.files();
    const Digest live = node.digest();
    EXPECT_EQ(StillNode(files).digest(), live);

    BareNode follower;
    load_snapshot(snapshot, follower.instance.keyspace);
    testing::TestClient(follower.instance, engine::Origin::kReplay).feed(tail->bytes);
    EXPECT_EQ(follower.digest(), live);
  }
}

// Accounts sum to zero, twins are equal, and there is one token, under either of two names.
constexpr std::string_view kAccounts = "MGET a0 a1 a2 a3 a4 a5 a6 a7";

void expect_invariants(testing::TestClient& client) {
  std::string balances = client.run(kAccounts);
  std::erase_if(balances, [](char c) { return std::string_view("[],").contains(c); });
  const std::vector<std::string> words = *split_words(balances);
  std::int64_t total = 0;
  for (const std::string& word : words) total += parse_integer(word).value_or(0);
  EXPECT_EQ(total, 0) << balances;

  const std::string twins = client.run("MGET twin0 twin1");
  const std::string first = twins.substr(1, twins.find(',') - 1);
  EXPECT_EQ(twins, std::format("[{0}, {0}]", first));
  EXPECT_EQ(client.run("EXISTS token0 token1"), "1");
}

void transfer_step(testing::TestClient& client, std::mt19937& random) {
  const unsigned amount = random() % 100;
  client.run("MULTI");
  client.run(std::format("DECRBY a{} {}", random() % 8, amount));
  client.run(std::format("INCRBY a{} {}", random() % 8, amount));
  client.run("EXEC");
  client.run(std::format("MSET twin0 {0} twin1 {0}", amount));
  client.run(std::format("RENAME token{} token{}", amount % 2, 1 - amount % 2));
  expect_invariants(client);
}

TEST(ConcurrentAtomicity, NoReaderSnapshotOrRestartSeesHalfOfAWrite) {
  Node node({}, quick_settings());
  node.run("SET token0 x");
  BackgroundLoad load(node.instance, transfer_step);
  for (int round = 0; round < 10; ++round) {
    load.let_run(50);
    BareNode copy;
    load_snapshot(take_snapshot(node, [] {}), copy.instance.keyspace);
    expect_invariants(copy.client);

    node.keeper.rewrite();
    StillNode restarted(node.disk.files());
    expect_invariants(restarted.client);
  }
}

}  // namespace
}  // namespace cardis::persistence
