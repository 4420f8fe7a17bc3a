#pragma once

#include <cstdint>
#include <string>

#include "support/command_test.h"

namespace cardis::testing {

/// " first first+1 ...", `count` of them.
inline std::string numbered_ids(int first, int count) {
  std::string text;
  for (int id = first; id < first + count; ++id) text += " " + std::to_string(id);
  return text;
}

/// The clock starts at 2026-01-01T00:00Z, a Thursday.
class CounterTest : public CommandTest {
 protected:
  std::int64_t memory(const std::string& key) { return std::stoll(run("MEMORY USAGE " + key)); }

  /// Replays the log that has not been taken yet on an empty server.
  void expect_replay_to_match() {
    TestInstance other;
    TestClient(other.instance, engine::Origin::kReplay).feed(server.take_log());
    EXPECT_EQ(TestClient(other.instance).run("DEBUG DIGEST"), run("DEBUG DIGEST"));
  }
};

}  // namespace cardis::testing
