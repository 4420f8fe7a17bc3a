// Random work on counters, checked against plain sets and against a replay of its log.

#include <gmock/gmock.h>

#include <map>
#include <random>
#include <set>
#include <string>

#include "cardis/types/uv/zone.h"
#include "support/command_test.h"

namespace cardis::testing {
namespace {

using types::uv::kDay;

/// Days count from the one on which the test's clock starts.
class CounterModel : public CommandTest, public ::testing::WithParamInterface<const char*> {
 protected:
  static constexpr int kRetention = 60;

  struct Expected {
    std::set<int> ids;
    bool exact = true;
  };

  int draw(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }
  int draw_day() { return draw(today_ - kRetention, today_); }
  static Millis start_of(int day) { return TestInstance::kStart + day * kDay; }
  static std::string range(int from, int to) {
    return " " + std::to_string(start_of(from)) + " " + std::to_string(start_of(to + 1) - 1);
  }

  Expected expect(int from, int to) {
    Expected expected;
    for (auto day = days_.lower_bound(from); day != days_.upper_bound(to); ++day) {
      expected.ids.insert(day->second.begin(), day->second.end());
      expected.exact &= day->second.size() <= 1024 || GetParam() == std::string("EXACT");
    }
    return expected;
  }

  /// The size of the set, or PFCOUNT over the same ids.
  std::string count(int from, int to) {
    const Expected expected = expect(from, to);
    if (expected.exact) return std::to_string(expected.ids.size());
    std::string command = "PFCOUNT";
    for (int day = from; day <= to; ++day) command += " day:" + std::to_string(day);
    return run(command);
  }

  void add() {
    const int day = draw_day();
    std::string ids;
    for (int left = draw(0, 30) == 0 ? 1500 : draw(1, 40); left > 0; --left) {
      const int id = draw(0, 3000);
      days_[day].insert(id);
      ids += " " + std::to_string(id * 1'000'003'000LL);
    }
    ASSERT_NE(run("UV.ADD k " + std::to_string(start_of(day) + draw(0, kDay - 1)) + ids)[0], '-');
    run("PFADD day:" + std::to_string(day) + ids);
  }

  void clear_day() {
    const int day = draw_day();
    ASSERT_EQ(run("UV.DEL k" + range(day, day)), std::to_string(days_.erase(day)));
    run("DEL day:" + std::to_string(day));
  }

  void check_series() {
    const int window = draw(0, 1) == 0 ? draw(1, 4) : draw(1, kRetention);
    const int from = draw(today_ - kRetention + window - 1, today_);
    std::string points;
    for (int day = from; day <= from + 12; ++day) {
      points += ", [" + std::to_string(start_of(day)) + ", " + count(day - window + 1, day) + "]";
    }
    ASSERT_EQ(run("UV.SERIES k" + range(from, from + 12) + " WINDOW " + std::to_string(window)),
              "[" + points.substr(2) + "]");
  }

  void check_counts() {
    const int a = draw_day();
    const int b = draw_day();
    ASSERT_EQ(run("UV.COUNT k" + range(a, a + 5)), count(a, a + 5));
    const Expected first = expect(a, a + 5);
    const Expected second = expect(b, b + 2);
    if (!first.exact || !second.exact) return;
    std::size_t both = 0;
    for (const int id : second.ids) both += first.ids.count(id);
    ASSERT_THAT(run("UV.OVERLAP k" + range(a, a + 5) + " k" + range(b, b + 2)),
                ::testing::HasSubstr(R"("both", )" + std::to_string(both) + ","));
  }

  std::mt19937 random_{7};
  std::map<int, std::set<int>> days_;
  int today_ = 0;
};

TEST_P(CounterModel, AgreesWithPlainSetsAndReplaysAnywhere) {
  ASSERT_EQ(run("UV.CREATE k RETENTION 60d " + std::string(GetParam())), "OK");
  for (int step = 0; step < 400 && !HasFailure(); ++step) {
    add();
    if (step % 17 == 0) clear_day();
    if (step % 5 == 0) check_counts();
    if (step % 25 == 0) check_series();
    if (step % 7 == 0) {
      server.clock.advance(start_of(++today_) + draw(0, kDay - 1) - server.clock.now());
    }
  }
  EXPECT_EQ(run("UV.COUNT k - +"), count(today_ - kRetention, today_));

  config::Settings settings;
  settings.uv_default_bucket = "1m";
  TestInstance other(settings);
  other.clock.advance(1000 * kDay);
  TestClient(other.instance, engine::Origin::kReplay).feed(server.take_log());
  EXPECT_EQ(TestClient(other.instance).bulk("DUMP k"), bulk("DUMP k"));
  EXPECT_EQ(call({"RESTORE", "copy", "0", bulk("DUMP k")}), "OK");
  EXPECT_EQ(bulk("DUMP copy"), bulk("DUMP k"));
}

/// Wide enough for the windows' partial unions to be built in two rounds, and with enough hashes
/// to be counted in several slices.
TEST_P(CounterModel, EveryWideWindowEqualsTheCountOfItsRange) {
  ASSERT_EQ(run("UV.CREATE k " + std::string(GetParam())), "OK");
  for (int day = 0; day < 260; ++day) {
    std::string ids;
    for (int left = day > 130 && day % 50 == 0 ? 1500 : 150; left > 0; --left) {
      ids += " " + std::to_string(draw(day * 100, day * 100 + 9000));
    }
    if (day % 9 != 0) run("UV.ADD k " + std::to_string(start_of(day)) + ids);
  }
  std::string points;
  for (int day = 0; day < 300; ++day) {
    const std::string count = run("UV.COUNT k" + range(day - 99, day));
    points += ", [" + std::to_string(start_of(day)) + ", " + count + "]";
  }
  EXPECT_EQ(run("UV.SERIES k" + range(0, 299) + " WINDOW 100"), "[" + points.substr(2) + "]");
}

INSTANTIATE_TEST_SUITE_P(Kinds, CounterModel, ::testing::Values("PRECISION 14", "EXACT"));

}  // namespace
}  // namespace cardis::testing
