#pragma once

#include <atomic>
#include <format>
#include <random>

#include "persistence/node.h"

namespace cardis::engine {

constexpr int kLoadThreads = 3;

/// Runs `step` on each of several threads, over and over, for as long as it lives.
class BackgroundLoad {
 public:
  using Step = void (*)(testing::TestClient& client, std::mt19937& random);

  BackgroundLoad(Instance& instance, Step step) {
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

// Formats take two key numbers and a third number.
constexpr std::string_view kRandomCommands[] = {"PFADD h{0} {2} {1}",
                                                "PFMERGE h{0} h{1}",
                                                "PFCOUNT h{0}",
                                                "PFCOUNT h{0} h{1}",
                                                "PFDEBUG TODENSE h{0}",
                                                "SET s{0} {2}",
                                                "SET s{0} {2} PX {1}1",
                                                "APPEND s{0} {1}",
                                                "INCR s{0}",
                                                "INCRBYFLOAT s{0} 0.1",
                                                "MSET s{0} {2} s{1} {2}",
                                                "GET s{0}",
                                                "GETEX s{0} PX {1}1",
                                                "RENAME s{0} s{1}",
                                                "COPY h{0} h{1} REPLACE",
                                                "MOVE h{0} 1",
                                                "DEL h{0} s{1}",
                                                "PEXPIRE h{0} {1}1",
                                                "PERSIST h{0}",
                                                "SADD t{0} {2} {1} x{1}",
                                                "SPOP t{0}",
                                                "SUNIONSTORE t{0} t{0} t{1}",
                                                "SETBIT s{0} {2} 1",
                                                "UV.CREATE u{0} BUCKET 1m RETENTION 2m",
                                                "UV.ADD u{0} -{1}s {2}",
                                                "UV.IMPORT u{0} -1m h{1}",
                                                "UV.EXPORT u{0} - + h{1}",
                                                "UV.ALTER u{0} RETENTION {1}1s",
                                                "UV.DEL u{0} -{1}s now",
                                                "SELECT 0",
                                                "SELECT 1"};

inline void random_step(testing::TestClient& client, std::mt19937& random) {
  const unsigned count = random() % 8 == 0 ? 4 : 1;
  if (count > 1) client.run("MULTI");
  for (unsigned i = 0; i < count; ++i) {
    const std::string_view format = kRandomCommands[random() % std::size(kRandomCommands)];
    const std::array numbers{random() % 30, random() % 30, random() % 1000};
    const std::string line =
        std::vformat(format, std::make_format_args(numbers[0], numbers[1], numbers[2]));
    ASSERT_THAT(client.run(line), ::testing::Not(HasSubstr("unknown command")));
  }
  if (random() % 2000 == 0) client.run("FLUSHDB");
  if (count > 1) client.run("EXEC");
  if (random() % 16 == 0) client.executor.expire_some();
  if (random() % 16 == 0) client.executor.trim_some();
}

}  // namespace cardis::engine
