#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cardis/base/clock.h"
#include "cardis/commands/host.h"
#include "cardis/config/config.h"
#include "cardis/engine/executor.h"
#include "cardis/engine/workers/worker.h"
#include "cardis/housekeeping/housekeeper.h"

namespace cardis::testing {

/// A server without sockets or files, on a clock that the test moves. It records its log in memory.
struct TestInstance {
  /// 2026-01-01T00:00:00Z.
  static constexpr Millis kStart = 1'767'225'600'000;

  explicit TestInstance(config::Settings settings = {});

  /// The RESP records logged since the last call.
  std::string take_log();

  ManualClock clock{kStart};
  config::Config config;
  commands::Host instance;

 private:
  struct MemoryFeed;
  std::shared_ptr<MemoryFeed> feed_;
};

/// A connection without a socket. One thread uses it at a time.
///
/// Replies come as compact text: OK, 1, "bulk", nil, [1, "a"], {"k": 1} for a map, ~["a"] for a
/// set, true, and -ERR text for an error.
class TestClient {
 public:
  explicit TestClient(engine::Instance& instance, engine::Origin origin = engine::Origin::kClient);
  ~TestClient();

  /// Runs one command written as for redis-cli. Waits for the reply if the command suspends.
  std::string run(std::string_view line);
  /// The same, for binary arguments.
  std::string call(const std::vector<std::string>& args);
  /// The bytes of a command's bulk reply. Throws if the reply is something else.
  std::string bulk(std::string_view line);
  /// The reply as it goes on the wire.
  std::string raw(const std::vector<std::string>& args);
  /// As call(), but as if the command had turned out too long for an event loop.
  std::string call_on_worker(const std::vector<std::string>& args);

  /// Runs RESP records, such as TestInstance::take_log() gives.
  void feed(std::string_view records);
  /// Runs what other threads have posted, and returns any replies that this wrote.
  std::string poll();

  housekeeping::Housekeeper housekeeper;
  engine::Executor executor;
  engine::Session session;

 private:
  struct Mail;

  std::string await_reply(const std::string& command);
  std::string take_output();

  engine::Instance& instance_;
  std::shared_ptr<Mail> mail_;
  std::unique_ptr<engine::Worker> worker_;
};

/// RESP replies as compact text, one per line.
std::string render_replies(std::string_view wire);
/// RESP commands as words, one command per line, leaving out a leading SELECT 0.
std::string render_commands(std::string_view wire);

}  // namespace cardis::testing
