#include "persistence/random_commands.h"

#include <set>

#include "persistence/node.h"

namespace cardis::persistence {
namespace {

/// The names, without their database, of the keys that differ.
std::set<std::string> changed_keys(const Digest& before, const Digest& after) {
  std::vector<std::pair<std::string, std::string>> different;
  std::ranges::set_symmetric_difference(before, after, std::back_inserter(different));
  std::set<std::string> keys;
  for (const auto& [place, value] : different) keys.insert(place.substr(1));
  return keys;
}

TEST(RandomCommands, EveryWriteCommandChangesDataAndOnlyKeysThatItsRowSaysItMay) {
  BareNode node;
  std::set<std::string_view> idle;
  for (const engine::Command& row : commands::table().rows()) {
    if (row.has(engine::kWrite | engine::kMayWrite)) idle.insert(row.name);
  }
  std::mt19937 random(1);
  Digest before = node.digest();
  for (int step = 0; step < 30'000 && !idle.empty(); ++step) {
    const std::vector<std::string> words = random_command(node.client, random);
    const std::vector<std::string_view> args(std::from_range, words);
    const engine::Command* command = commands::table().resolve(args);
    ASSERT_NE(command, nullptr) << words[0];
    const std::uint64_t changes = node.client.executor.tally()[statistics::Stat::kChanges];
    node.client.call(words);
    if (changes == node.client.executor.tally()[statistics::Stat::kChanges]) continue;

    Digest after = node.digest();
    std::set<std::string> changed = changed_keys(before, after);
    if (!changed.empty()) idle.erase(command->name);
    command->keys.for_each(args, [&](std::string_view key, engine::KeyRole role) {
      if (role != engine::KeyRole::kRead || command->has(engine::kMayWrite)) {
        changed.erase(std::string(key));
      }
    });
    if (!command->has(engine::kAllKeys)) {
      ASSERT_THAT(changed, ::testing::IsEmpty()) << words[0];
    }
    before = std::move(after);
  }
  EXPECT_THAT(idle, ::testing::IsEmpty()) << "add these to kRandomCommands";
}

TEST(RandomCommands, DoOnAWorkerJustWhatTheyDoOnALoop) {
  testing::TestInstance plain({.databases = 2});
  testing::TestInstance pinned({.databases = 2});
  testing::TestClient on_loop(plain.instance);
  testing::TestClient on_worker(pinned.instance);
  std::mt19937 random(2);
  for (int step = 0; step < 2000; ++step) {
    std::vector<std::vector<std::string>> commands;
    for (const std::size_t count = step % 5 == 0 ? 3 : 1; commands.size() < count;) {
      auto words = random_command(on_loop, random);
      // One draws lots, and the other caches its count only on a loop.
      if (words[0] != "SPOP" && words[0] != "PFCOUNT") commands.push_back(std::move(words));
    }
    ASSERT_EQ(run_commands(on_worker, commands, true), run_commands(on_loop, commands, false))
        << commands[0][0];
    for (auto* server : {&plain, &pinned}) server->clock.advance(1);
  }

  testing::TestInstance replayed({.databases = 2});
  testing::TestClient(replayed.instance, engine::Origin::kReplay).feed(pinned.take_log());
  EXPECT_EQ(digest_of(replayed.instance.keyspace), digest_of(pinned.instance.keyspace));
  EXPECT_EQ(on_worker.run("DEBUG DIGEST"), on_loop.run("DEBUG DIGEST"));
}

}  // namespace
}  // namespace cardis::persistence
