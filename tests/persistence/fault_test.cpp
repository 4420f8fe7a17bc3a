// Each procedure that changes the data directory is run once per step, with that step failing, and
// with a client writing between all steps. Before every step of every run, the directory is copied
// as a kill and as two kinds of power cut would leave it. Each copy must load, with every write
// that was promised by then.

#include "persistence/node.h"

namespace cardis::persistence {
namespace {

struct Scenario {
  std::string name;
  Files (*files)();
  config::Settings settings;
  /// What follows start-up: s saves, r rewrites, o turns the log off, and k rewrites and keeps the
  /// old files, as after a full sync.
  std::string_view actions;
};

void PrintTo(const Scenario& scenario, std::ostream* out) { *out << scenario.name; }

// Each has "old" set, and the counter "n" at 0.
Files with_snapshot() { return {{kDump, snapshot_after({"SET old 1"})}}; }
Files with_lone_log() { return {{"d/appendonly.aof", bare_log({"SET old 1"}) + "*2\r\n$3"}}; }
Files with_log() {
  StillNode node(Files{{kDump, snapshot_after({"SET older 1"})}});
  node.run("SET old 1");
  node.disk.fail("write");
  node.run("SET torn 1");
  return node.disk.files();
}

class FaultRun {
 public:
  struct Promise {
    int least_count = 0;
    /// After a failed sync of the log, a newer snapshot is not assumed to be part of it.
    bool may_ask = true;
  };
  using Images = std::map<Files, Promise>;

  FaultRun(const Scenario& scenario, const Files& files, Images& images)
      : scenario_(scenario),
        initial_(files),
        node_(scenario.settings),
        disk_(files),
        images_(images) {}

  /// Returns whether there was such a step to fail.
  bool fail_at(int failing_step, int failing_steps) {
    random_.seed(static_cast<unsigned>(failing_step));
    node_.instance.journal.sync_each_commit(true);
    disk_.set_hook([=, this](std::string_view step, const std::string& path) {
      photograph();
      const bool journal_is_busy = path.ends_with(".incr.aof") && step != "create";
      if (saver_ && !journal_is_busy && !has_torn_tail()) write();
      const int since = steps_++ - failing_step;
      if (since < 0 || since >= failing_steps) return 0;
      sync_has_failed_ |= step == "sync" && journal_is_busy;
      return failing_step % 2 == 0 ? EIO : ENOSPC;
    });
    attempt([&] { saver_.emplace(node_.instance, disk_); });
    for (const char action : scenario_.actions) {
      if (saver_) attempt([&] { act(action); });
    }
    const bool failed = steps_ > failing_step;
    // The next attempt meets whatever the failure left behind.
    if (saver_ && !scenario_.actions.empty()) attempt([&] { act(scenario_.actions.back()); });
    disk_.heal();
    photograph();
    if (saver_) expect_full_recovery();
    return failed;
  }

 private:
  static void attempt(FunctionRef<void()> work) {
    try {
      work();
    } catch (const std::system_error&) {
      return;
    }
  }

  void act(char action) {
    write();
    const int before = acknowledged_;
    if (action == 'o') return saver_->stop_logging();
    if (action == 'k') {
      saver_->stop_logging();
      saver_->note_replacement(1);
    }
    action == 's' ? saver_->save() : saver_->rewrite();
    promised_ = std::max(promised_, before);
  }

  void write() {
    const std::string reply = node_.run("INCR n");
    if (reply.starts_with("-MISCONF")) return;
    written_ = std::stoi(reply);
    if (node_.instance.journal.committed() >= node_.client.session.observed) {
      acknowledged_ = written_;
    }
    if (saver_->logging()) promised_ = acknowledged_;
  }

  /// While it does, a write would wait for the very step that the hook has interrupted.
  bool has_torn_tail() const {
    const Files now = disk_.files();
    return std::ranges::any_of(initial_, [&](const auto& file) {
      const auto& [path, bytes] = file;
      return path.ends_with(".incr.aof") && now.contains(path) && now.at(path) == bytes;
    });
  }

  void photograph() {
    for (const Files& image :
         {disk_.files(), disk_.after_power_cut(), disk_.after_power_cut(random_)}) {
      Promise& promise = images_[image];
      promise.least_count = std::max(promise.least_count, promised_);
      promise.may_ask &= sync_has_failed_;
    }
  }

  /// Once the disk works, so does everything, and nothing is left lying about.
  void expect_full_recovery() {
    saver_->rewrite();
    saver_->save();
    EXPECT_EQ(node_.run("INCR n"), std::to_string(written_ + 1));
    EXPECT_EQ(StillNode(disk_.after_power_cut()).digest(), node_.digest());
    Files files = disk_.files();
    files.erase(kLog + ".discarded");
    std::erase_if(files, [](const auto& file) { return file.first.starts_with("d/replaced-"); });
    EXPECT_THAT(files, ::testing::SizeIs(4));
  }

  const Scenario& scenario_;
  const Files& initial_;
  BareNode node_;
  SimulatedDisk disk_;
  std::optional<Saver> saver_;
  Images& images_;
  std::mt19937 random_;
  int steps_ = 0;
  int written_ = 0;
  int acknowledged_ = 0;
  int promised_ = 0;
  bool sync_has_failed_ = false;
};

int count_in(const Files& files) {
  config::Settings settings = logged_settings();
  settings.databases = 1;
  StillNode node(files, settings);
  return node.run("GET old") == "nil" ? -1 : std::stoi(node.run("INCR n")) - 1;
}

class Faults : public ::testing::TestWithParam<Scenario> {};

TEST_P(Faults, LoseNothingAtAnyStep) {
  const Files files = GetParam().files();
  FaultRun::Images images;
  for (const int failing_steps : {1, 1000}) {
    int step = 0;
    while (FaultRun(GetParam(), files, images).fail_at(step, failing_steps)) {
      ASSERT_FALSE(HasFailure()) << "step " << step;
      ++step;
    }
    EXPECT_GT(step, 10);
  }

  for (const auto& [image, promise] : images) {
    try {
      ASSERT_GE(count_in(image), promise.least_count) << ::testing::PrintToString(image);
    } catch (const InvalidInput& error) {
      ASSERT_TRUE(promise.may_ask) << error.what() << ::testing::PrintToString(image);
      ASSERT_THAT(error.what(), HasSubstr("does not belong"));
      Files log = image;
      const std::string snapshot = log.extract(kDump).mapped();
      ASSERT_GE(std::max(count_in(log), count_in({{kDump, snapshot}})), promise.least_count);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    Persistence, Faults,
    ::testing::Values(Scenario{"Save", with_log, logged_settings(), "s"},
                      Scenario{"Rewrite", with_log, logged_settings(), "r"},
                      Scenario{"AdoptSnapshot", with_snapshot, logged_settings(), ""},
                      Scenario{"AdoptLoneLog", with_lone_log, logged_settings(), ""},
                      Scenario{"SaveOverLog", with_log, unlogged_settings(), "s"},
                      Scenario{"TurnLogOn", with_snapshot, unlogged_settings(), "sr"},
                      Scenario{"TurnLogOffAndOn", with_log, logged_settings(), "or"},
                      Scenario{"KeepReplacedData", with_log, logged_settings(), "k"}),
    ::testing::PrintToStringParamName());

}  // namespace
}  // namespace cardis::persistence
