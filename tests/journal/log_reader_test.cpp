#include <gmock/gmock.h>

#include "cardis/journal/journal.h"
#include "cardis/journal/log_file.h"
#include "journal/log_support.h"
#include "journal/mark.h"
#include "support/simulated_disk.h"

namespace cardis::journal {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// A log, where each of its whole units ends, and the commands up to there.
struct SampleLog {
  std::string bytes;
  std::map<std::size_t, Lines> prefixes{{0, {}}};

  void note(const Lines& lines) {
    Lines all = commands();
    all.insert(all.end(), lines.begin(), lines.end());
    prefixes[bytes.size()] = all;
  }
  const Lines& commands() const { return prefixes.rbegin()->second; }
  std::size_t end_of(int unit) const { return std::next(prefixes.begin(), unit)->first; }
};

/// Units: the opening mark, then three frames.
SampleLog framed_sample() {
  testing::SimulatedDisk disk;
  Journal journal;
  journal.switch_file(std::make_shared<LogFile>(disk.create("log")));
  SampleLog log;
  for (Lines lines : {Lines{}, {"SET a 1", "SET b 2"}, {"MULTI", "DEL a", "EXEC"}, {"SET c 3"}}) {
    if (!lines.empty()) journal.append(3, 3, wire(lines));
    if (!lines.empty() && log.commands().empty()) lines.insert(lines.begin(), "SELECT 3");
    journal.retry();
    log.bytes = disk.files()["log"];
    log.note(lines);
  }
  return log;
}

SampleLog bare_sample() {
  SampleLog log;
  const auto add = [&](const std::string& bytes, const Lines& lines) {
    log.bytes += bytes;
    log.note(lines);
  };
  add("#TS:1700000000\r\n", {});
  add(wire({"SET a 0123456789"}), {"SET a 0123456789"});
  add(wire({"multi", "DEL a"}) + "#TS:1700000001\r\n" + wire({"DEL b", "exec"}),
      {"multi", "DEL a", "DEL b", "exec"});
  add(wire({"SET c 3"}), {"SET c 3"});
  return log;
}

TEST(LogReader, ATornTailGivesWholeUnitsWhereverItIsCut) {
  for (const SampleLog& log : {framed_sample(), bare_sample()}) {
    for (std::size_t size = 0; size <= log.bytes.size(); ++size) {
      for (const std::size_t zeros : {0, 100}) {
        const std::string file = log.bytes.substr(0, size) + std::string(zeros, '\0');
        const auto& [end, commands] = *std::prev(log.prefixes.upper_bound(size));
        LogReader reader(file);
        Lines lines;
        read_into(lines, reader);
        ASSERT_EQ(lines, commands) << size;
        ASSERT_EQ(reader.offset(), end) << size;
      }
    }
  }
}

TEST(LogReader, EveryFlippedBitIsDamage) {
  const std::string intact = framed_sample().bytes;
  for (std::size_t bit = 0; bit < intact.size() * 8; ++bit) {
    std::string file = intact;
    file[bit / 8] = static_cast<char>(file[bit / 8] ^ (1 << bit % 8));
    ASSERT_THROW(read_log(file), Damage) << "byte " << bit / 8 << " bit " << bit % 8;
  }
}

TEST(LogReader, NamesTheOffsetOfTheDamagedFrame) {
  SampleLog log = framed_sample();
  log.bytes[log.end_of(3) - 3] = '?';
  EXPECT_THAT([&] { read_log(log.bytes); },
              ThrowsMessage<Damage>(HasSubstr("offset " + std::to_string(log.end_of(2)))));
}

TEST(LogReader, ADroppedOrRepeatedFrameIsDamage) {
  const SampleLog log = framed_sample();
  for (int unit = 0; unit < 3; ++unit) {
    const std::size_t start = log.end_of(unit);
    const std::size_t end = log.end_of(unit + 1);
    EXPECT_THROW(read_log(log.bytes.substr(0, start) + log.bytes.substr(end)), Damage);
    EXPECT_THROW(read_log(log.bytes.substr(0, end) + log.bytes.substr(start)), Damage);
  }
}

TEST(LogReader, AnEarlierFileThatLostItsEndIsDamage) {
  EXPECT_NO_THROW(read_log(framed_sample().bytes, 0));
  EXPECT_THROW(read_log(framed_sample().bytes, 10), Damage);
}

TEST(LogReader, ADamagedLengthInABareLogDoesNotPassForATornTail) {
  std::string file = bare_sample().bytes;
  file.replace(file.find("$10"), 3, "$910");
  EXPECT_THAT([&] { read_log(file); }, ThrowsMessage<Damage>(HasSubstr("offset 16")));
}

TEST(LogReader, RefusesWhatIsNotACommand) {
  for (const std::string& file : {std::string("SET a 1\r\n"), std::string("*0\r\n"),
                                  std::string("*1\r\n:1\r\n"), wire({"MULTI", "MULTI", "EXEC"})}) {
    EXPECT_THROW(read_log(file), Damage) << file;
  }
}

TEST(LogReader, ReadsFramesAfterBareCommands) {
  testing::SimulatedDisk disk({{"log", framed_sample().bytes + wire({"SET d 4"})}});
  Journal journal;
  journal.switch_file(std::make_shared<LogFile>(disk.open("log"), *disk.size("log")));
  journal.append(0, 0, wire({"SET e 5"}));
  journal.commit();
  const Lines lines = read_log(disk.files()["log"]);
  EXPECT_EQ(Lines(lines.end() - 4, lines.end()),
            (Lines{"SET c 3", "SET d 4", "SELECT 0", "SET e 5"}));
}

TEST(LogReader, SalvageLosesOnlyTheDamagedFrame) {
  const SampleLog log = framed_sample();
  const std::string head = log.bytes.substr(0, log.end_of(2));
  const std::string middle = log.bytes.substr(head.size(), log.end_of(3) - head.size());
  const std::string tail = log.bytes.substr(log.end_of(3));
  const std::string first_frame = head.substr(Mark::kSize);
  for (const std::string& damaged : {middle.substr(1), middle.substr(0, middle.size() - 1),
                                     std::string(), first_frame, std::string(500, '\0')}) {
    const std::string file = std::string(head).append(damaged).append(tail);
    LogReader reader(file);
    Lines lines;
    EXPECT_THROW(read_into(lines, reader), Damage);
    EXPECT_EQ(reader.skip_damage(), 3);
    read_into(lines, reader);
    EXPECT_EQ(lines, (Lines{"SELECT 3", "SET a 1", "SET b 2", "SET c 3"}));
  }
}

}  // namespace
}  // namespace cardis::journal
