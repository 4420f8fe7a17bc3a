#include "cardis/journal/journal.h"

#include <gmock/gmock.h>

#include <thread>

#include "cardis/base/log.h"
#include "cardis/journal/log_file.h"
#include "journal/log_support.h"
#include "support/simulated_disk.h"

namespace cardis::journal {
namespace {

using ::testing::HasSubstr;

struct CollectingFeed final : Feed {
  void receive(std::string_view records, Position position) noexcept override {
    bytes += records;
    end = position;
  }
  std::string bytes;
  Position end = 0;
};

class JournalTest : public ::testing::Test {
 protected:
  JournalTest() {
    log::set_level(log::Level::kNothing);
    switch_to("d/1");
  }

  void switch_to(const std::string& path) {
    journal_.switch_file(std::make_shared<LogFile>(disk_.create(path)));
    disk_.sync_directory("d");
    journal_.retry();
  }
  Position append(const std::string& line, int db = 0) {
    return journal_.append(db, db, wire({line}));
  }
  Position write(const std::string& line) {
    const Position end = append(line);
    journal_.commit();
    return end;
  }
  Lines logged(const std::string& path = "d/1") { return read_log(disk_.files()[path]); }

  testing::SimulatedDisk disk_;
  Journal journal_;
};

TEST(DetachedJournal, RecordsNothingAndAdmitsAll) {
  Journal journal;
  EXPECT_FALSE(journal.recording());
  EXPECT_TRUE(journal.admit(1 << 30));
  EXPECT_TRUE(journal.sync());
}

TEST_F(JournalTest, ACommitIsOneWrite) {
  int writes = 0;
  disk_.set_hook([&](std::string_view step, const auto&) { return writes += step == "write", 0; });
  append("SET a 1");
  append("SET b 2");
  const Position end = append("SET c 3", 12);
  EXPECT_EQ(journal_.committed(), 0U);
  journal_.commit();
  journal_.commit();
  EXPECT_EQ(journal_.committed(), end);
  EXPECT_EQ(writes, 1);
  EXPECT_EQ(logged(), (Lines{"SELECT 0", "SET a 1", "SET b 2", "SELECT 12", "SET c 3"}));
}

TEST_F(JournalTest, AlwaysSyncsBeforeItCommits) {
  write("SET a 1");
  EXPECT_EQ(disk_.after_power_cut()["d/1"], "");
  journal_.sync_each_commit(true);
  write("SET b 2");
  EXPECT_EQ(read_log(disk_.after_power_cut()["d/1"]), (Lines{"SELECT 0", "SET a 1", "SET b 2"}));
}

TEST_F(JournalTest, EachFileOfACutStandsAlone) {
  append("SET a 1");
  journal_.switch_file(std::make_shared<LogFile>(disk_.create("d/2")));
  write("SET b 2");
  EXPECT_EQ(logged(), (Lines{"SELECT 0", "SET a 1"}));
  EXPECT_EQ(read_log(disk_.files()["d/2"], disk_.size("d/1")), (Lines{"SELECT 0", "SET b 2"}));
}

TEST_F(JournalTest, ALaterFileIsNotSyncedAheadOfAnEarlierOne) {
  write("SET a 1");
  switch_to("d/2");
  write("SET b 2");
  disk_.fail("sync", "d/1");
  EXPECT_FALSE(journal_.sync());
  EXPECT_EQ(disk_.after_power_cut()["d/2"], "");
}

TEST_F(JournalTest, AFullDiskRefusesWritesBeforeTheyHappenAndRecovers) {
  ASSERT_TRUE(journal_.admit(100));
  int attempts = 0;
  disk_.set_hook([&](std::string_view step, const auto&) {
    return step == "reserve" ? ++attempts, ENOSPC : 0;
  });
  const std::string line = "SET a " + std::string(1000, 'x');
  while (journal_.admit(line.size())) write(line);
  EXPECT_FALSE(journal_.stuck());
  EXPECT_THAT(journal_.refusal(), ::testing::MatchesRegex("MISCONF .*No space left on device"));

  attempts = 0;
  EXPECT_FALSE(journal_.admit(1));
  EXPECT_EQ(attempts, 0);

  disk_.heal();
  journal_.retry();
  EXPECT_TRUE(journal_.admit(line.size()));
  EXPECT_EQ(journal_.failure(), "");
}

TEST_F(JournalTest, AWriteTooLargeForTheDiskDoesNotStopSmallOnes) {
  ASSERT_TRUE(journal_.admit(100));
  disk_.fail("reserve", "", ENOSPC);
  EXPECT_FALSE(journal_.admit(100 << 20));
  EXPECT_TRUE(journal_.admit(100));
}

TEST_F(JournalTest, AShortWriteIsHeldAndThenCompleted) {
  const Position safe = write("SET a 1");
  disk_.fail("write");
  write("SET b 2");
  const Position end = write("SET c 3");
  EXPECT_EQ(journal_.committed(), safe);
  EXPECT_TRUE(journal_.stuck());
  EXPECT_FALSE(journal_.admit(1));
  EXPECT_EQ(logged(), (Lines{"SELECT 0", "SET a 1"}));

  disk_.heal();
  journal_.retry();
  EXPECT_EQ(journal_.committed(), end);
  EXPECT_TRUE(journal_.admit(1));
  EXPECT_EQ(logged(), (Lines{"SELECT 0", "SET a 1", "SET b 2", "SET c 3"}));
}

TEST_F(JournalTest, OnlyARewriteMendsAFailedSync) {
  journal_.sync_each_commit(true);
  disk_.fail("sync");
  const Position end = write("SET a 1");
  disk_.heal();
  switch_to("d/2");
  EXPECT_TRUE(journal_.needs_rewrite());
  EXPECT_TRUE(journal_.stuck());
  EXPECT_FALSE(journal_.admit(1));
  EXPECT_THAT(journal_.failure(), HasSubstr("cannot sync d/1"));

  journal_.rebase();
  EXPECT_EQ(journal_.committed(), end);
  EXPECT_TRUE(journal_.admit(1));
}

TEST_F(JournalTest, ARewriteFreesRecordsThatTheirFileNeverTook) {
  const auto feed = std::make_shared<CollectingFeed>();
  journal_.switch_feed(feed);
  disk_.fail("write", "d/1");
  write("SET a 1");
  switch_to("d/2");
  const Position end = write("SET b 2");
  EXPECT_EQ(feed->bytes, "");

  journal_.rebase();
  EXPECT_EQ(journal_.committed(), end);
  EXPECT_EQ(logged("d/2"), (Lines{"SELECT 0", "SET b 2"}));
  EXPECT_EQ(feed->bytes, wire({"SELECT 0", "SET a 1", "SELECT 0", "SET b 2"}));
}

TEST_F(JournalTest, AFeedStartsAtItsCutAndNeedsNoFile) {
  const auto feed = std::make_shared<CollectingFeed>();
  append("SET a 1");
  journal_.switch_file(nullptr);
  EXPECT_FALSE(journal_.recording());
  const Position start = journal_.switch_feed(feed);
  EXPECT_TRUE(journal_.recording());
  write("SET b 2");
  EXPECT_EQ(feed->bytes, wire({"SELECT 0", "SET b 2"}));
  EXPECT_EQ(feed->end, start + feed->bytes.size());
  EXPECT_EQ(logged(), (Lines{"SELECT 0", "SET a 1"}));
}

TEST_F(JournalTest, HeldWritesGetTheGivenError) {
  journal_.hold_writes("ERR not now");
  EXPECT_FALSE(journal_.admit(1));
  EXPECT_EQ(journal_.refusal(), "ERR not now");
  journal_.hold_writes("");
  EXPECT_TRUE(journal_.admit(1));
}

using ConcurrentJournal = JournalTest;

TEST_F(ConcurrentJournal, KeepsEveryRecordInOrderAcrossCuts) {
  constexpr int kThreads = 3;
  constexpr int kRecords = 1000;
  constexpr int kFiles = 9;
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int db = 0; db < kThreads; ++db) {
    threads.emplace_back([this, db] {
      for (int i = 0; i < kRecords; ++i) {
        EXPECT_TRUE(journal_.admit(30));
        const Position end = append(std::to_string(i), db);
        journal_.commit();
        EXPECT_GE(journal_.committed(), end);
      }
    });
  }
  for (int file = 2; file <= kFiles; ++file) {
    switch_to("d/" + std::to_string(file));
    EXPECT_TRUE(journal_.sync());
  }
  threads.clear();

  std::vector<int> next(kThreads);
  std::optional<std::uint64_t> previous_size;
  for (const auto& [path, bytes] : disk_.files()) {
    std::size_t db = kThreads;
    for (const std::string& line : read_log(bytes, std::exchange(previous_size, bytes.size()))) {
      if (line.starts_with("SELECT")) {
        db = std::stoul(line.substr(7));
      } else {
        ASSERT_EQ(std::stoi(line), next.at(db)++);
      }
    }
  }
  EXPECT_THAT(next, ::testing::Each(kRecords));
}

}  // namespace
}  // namespace cardis::journal
