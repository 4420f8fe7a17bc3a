#pragma once

#include <atomic>
#include <random>

#include "persistence/node.h"
#include "persistence/random_commands.h"

namespace cardis::persistence {

constexpr int kLoadThreads = 3;

/// Runs `step` on each of several threads, over and over, for as long as it lives.
class BackgroundLoad {
 public:
  using Step = void (*)(testing::TestClient& client, std::mt19937& random);

  BackgroundLoad(engine::Instance& instance, Step step) {
    for (unsigned seed = 0; seed < kLoadThreads; ++seed) {
      threads_.emplace_back([this, &instance, step, seed](const std::stop_token& stop) {
        testing::TestClient client(instance);
        for (std::mt19937 random(seed); !stop.stop_requested(); ++steps_) step(client, random);
      });
    }
  }

  void let_run(int steps) {
    const int target = steps_ + steps;
    ASSERT_TRUE(eventually([&] { return steps_ >= target; }));
  }

 private:
  std::atomic<int> steps_ = 0;
  std::vector<std::jthread> threads_;
};

/// Runs random commands, alone or in a transaction, and now and then keeps house.
inline void random_step(testing::TestClient& client, std::mt19937& random) {
  const unsigned count = random() % 8 == 0 ? 4 : 1;
  std::vector<std::vector<std::string>> commands;
  while (commands.size() < count) commands.push_back(random_command(client, random));
  run_commands(client, commands, random() % 8 == 0);
  if (random() % 16 == 0) client.housekeeper.expiry.step();
  if (random() % 16 == 0) client.housekeeper.retention.step();
}

}  // namespace cardis::persistence
