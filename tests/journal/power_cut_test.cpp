#include "cardis/journal/power_cut.h"

#include <gmock/gmock.h>

#include <format>

#include "cardis/base/crc64.h"
#include "cardis/journal/fragment.h"
#include "cardis/journal/journal.h"
#include "cardis/journal/log_file.h"
#include "journal/log_support.h"
#include "journal/mark.h"
#include "support/simulated_disk.h"

namespace cardis::journal {
namespace {

constexpr std::size_t kSector = 512;

std::string numbered_write(int number) { return std::format("SET {} {:x<200}", number, ""); }

/// Twenty frames of one write each, of which the first ten were synced.
struct HalfSyncedLog {
  HalfSyncedLog() {
    testing::SimulatedDisk disk;
    Journal journal;
    journal.switch_file(std::make_shared<LogFile>(disk.create("log")));
    journal.retry();
    for (int i = 0; i < 20; ++i) {
      starts.push_back(disk.files()["log"].size());
      if (i == 10) journal.sync();
      journal.append(0, 0, wire({numbered_write(i)}));
      journal.commit();
    }
    bytes = disk.files()["log"];
  }

  std::string bytes;
  std::vector<std::size_t> starts;
};

/// The file with zeros from `at` to the end of that sector.
std::string with_hole(std::string file, std::size_t at) {
  const std::size_t size = kSector - at % kSector;
  return file.replace(at, size, size, '\0');
}

TEST(PowerCut, AHoleEndsTheLogIfItWasNeverSyncedAndIsDamageIfItWas) {
  const HalfSyncedLog log;
  for (std::size_t at = 0; at < log.starts[17]; ++at) {
    const std::string file = with_hole(log.bytes, at);
    if (at < log.starts[10]) {
      ASSERT_THROW(read_log(file), Damage) << at;
      continue;
    }
    const auto frame = std::ranges::upper_bound(log.starts, at) - 1;
    LogReader reader(file);
    Lines lines;
    read_into(lines, reader);
    ASSERT_EQ(reader.offset(), *frame) << at;
    ASSERT_EQ(lines.back(), numbered_write(static_cast<int>(frame - log.starts.begin()) - 1));
  }
}

TEST(PowerCut, OtherDamageToTheUnsyncedEndIsStillDamage) {
  HalfSyncedLog log;
  log.bytes[log.starts[15] + 200] = 'y';
  EXPECT_THROW(read_log(log.bytes), Damage);
}

TEST(PowerCut, AHoleIsDamageIfTheCallerKnowsOfALaterSync) {
  const HalfSyncedLog log;
  const std::string file = with_hole(log.bytes, log.starts[15]);
  LogReader reader(file, 0, std::nullopt, file.size());
  Lines lines;
  EXPECT_THROW(read_into(lines, reader), Damage);
}

TEST(PowerCut, AHoleIsDamageInALogThatDoesNotRecordSyncs) {
  std::string bare;
  std::string version_1;
  for (int i = 0; i < 20; ++i) {
    const std::string command = wire({numbered_write(i)});
    const Mark mark{.offset = version_1.size(),
                    .length = command.size(),
                    .checksum = crc64(command),
                    .is_version_1 = true};
    std::string line(mark.size(), ' ');
    mark.encode(line.data());
    version_1 += line + command;
    bare += command;
  }
  EXPECT_THAT(read_log(version_1), ::testing::SizeIs(20));
  EXPECT_THROW(read_log(with_hole(version_1, 4 * kSector)), Damage);
  EXPECT_THROW(read_log(with_hole(bare, 4 * kSector)), Damage);
}

Lines commands_in(std::string_view fragment) {
  std::string commands;
  extract_commands(fragment, [&](std::string_view bytes) { commands += bytes; });
  Lines lines = read_log(commands);
  std::erase(lines, "SELECT 0");
  return lines;
}

TEST(Fragment, GivesTheIntactFramesAfterAHole) {
  HalfSyncedLog log;
  log.bytes.replace(log.starts[17] + 150, 20, 20, '\0');
  EXPECT_EQ(commands_in(log.bytes.substr(log.starts[17])),
            (Lines{numbered_write(18), numbered_write(19)}));
}

TEST(Fragment, GivesWhatRedisAppendedInsideATornFrame) {
  const HalfSyncedLog log;
  const std::string torn = log.bytes.substr(log.starts[19], Mark::kSize);
  EXPECT_EQ(commands_in(torn + wire({"SELECT 2", "SET a 1"})), (Lines{"SELECT 2", "SET a 1"}));
}

}  // namespace
}  // namespace cardis::journal
