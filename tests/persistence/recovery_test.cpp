#include "cardis/persistence/inspection.h"
#include "persistence/node.h"

namespace cardis::persistence {
namespace {

const std::string kBase = kLog + ".2.base.rdb";
const std::string kIncrement = kLog + ".2.incr.aof";

/// A directory with "a" in the snapshot, "b" in the base too, and "c" to "e" in frames.
Files sample_directory() {
  StillNode node;
  node.run("SET a 1");
  node.keeper.save();
  node.run("SET b 2");
  node.keeper.rewrite();
  for (const char* line : {"SET c 3", "SET d 4", "SET e 5"}) node.run(line);
  return node.disk.files();
}

Files redis_directory(const std::string& commands) {
  return {{kManifest, "file appendonly.aof.2.incr.aof seq 2 type i\n"}, {kIncrement, commands}};
}

std::string keys_in(const Files& files, const config::Settings& settings = logged_settings()) {
  std::string names;
  for (const auto& [key, value] : StillNode(files, settings).digest()) names += key.substr(1);
  return names;
}

/// Why start-up refuses the directory, which it must leave as it was.
std::string refusal(const Files& files, const config::Settings& settings = logged_settings()) {
  BareNode node(settings);
  SimulatedDisk disk(files);
  try {
    const Saver saver(node.instance, disk);
    return "it started";
  } catch (const InvalidInput& error) {
    EXPECT_EQ(disk.files(), files);
    return error.what();
  }
}

/// The content of the copy that was set aside.
Files kept_copy(const Files& files) {
  Files kept;
  for (const auto& [path, bytes] : files) {
    if (path.starts_with("d/kept-")) kept["d" + path.substr(path.find('/', 2))] = bytes;
  }
  return kept;
}

TEST(Recovery, LoadsTheLogWhateverAppendonlySays) {
  EXPECT_EQ(keys_in(sample_directory()), "abcde");
  EXPECT_EQ(keys_in(sample_directory(), unlogged_settings()), "abcde");
}

TEST(Recovery, ASaveWithTheLogOffReplacesTheLog) {
  StillNode node(sample_directory(), unlogged_settings());
  node.run("SET f 6");
  node.keeper.save();
  EXPECT_EQ(node.disk.files().size(), 1U);
  EXPECT_EQ(keys_in(node.disk.files()), "abcdef");
}

TEST(Recovery, ARestartNeedsNoRoomOnTheDisk) {
  BareNode node;
  SimulatedDisk disk(sample_directory());
  disk.set_hook(
      [](std::string_view step, const auto&) { return step.starts_with("sync") ? 0 : ENOSPC; });
  const Saver saver(node.instance, disk);
  EXPECT_EQ(node.run("GET e"), "\"5\"");
  EXPECT_THAT(node.run("SET f 6"), StartsWith("-MISCONF"));
}

TEST(Recovery, DropsATornTailAndAppendsAfterIt) {
  Files files = sample_directory();
  files[kIncrement].pop_back();
  StillNode node(files);
  node.run("SET f 6");
  EXPECT_EQ(keys_in(node.disk.files()), "abcdf");
}

TEST(Recovery, KeepsTheLastTornTailThatIsNotBlank) {
  Files files = sample_directory();
  const std::size_t last_frame = files[kIncrement].rfind("#F");
  files[kIncrement].pop_back();
  const std::string tail = files[kIncrement].substr(last_frame);
  for (const config::Settings& settings : {logged_settings(), unlogged_settings()}) {
    Files after = StillNode(files, settings).disk.after_power_cut();
    EXPECT_EQ(after[kLog + ".discarded"], tail);
    after[kIncrement].append(100, '\0');
    EXPECT_EQ(StillNode(after, settings).disk.files()[kLog + ".discarded"], tail);
  }
}

TEST(Recovery, OnAFullDiskATornTailStaysUntilItCanBeKept) {
  Files files = sample_directory();
  files[kIncrement].pop_back();
  BareNode node;
  SimulatedDisk disk(files);
  disk.fail("write", ".discarded", ENOSPC);
  Saver saver(node.instance, disk);
  EXPECT_EQ(node.run("GET d"), "\"4\"");
  EXPECT_THAT(node.run("SET f 6"), StartsWith("-MISCONF"));
  EXPECT_THROW(saver.rewrite(), std::system_error);
  EXPECT_EQ(disk.files(), files);

  disk.heal();
  node.instance.journal.retry();
  EXPECT_EQ(node.run("SET f 6"), "OK");
  EXPECT_EQ(keys_in(disk.files()), "abcdf");
  EXPECT_THAT(disk.files()[kLog + ".discarded"], HasSubstr("\r\ne\r\n"));
}

TEST(Recovery, ALogShorterThanAtTheLastSaveOrCleanStopIsDamage) {
  for (const bool saves : {true, false}) {
    StillNode node(sample_directory());
    saves ? node.keeper.save() : node.keeper.record_stop(std::nullopt);
    const Files intact = node.disk.files();
    const std::size_t full_size = intact.at(kIncrement).size();
    for (std::size_t size = 0; size < full_size; size += 7) {
      Files files = intact;
      files[kIncrement].resize(size);
      ASSERT_THAT(refusal(files), HasSubstr("cut short")) << size;
      files[kIncrement].resize(full_size);
      ASSERT_THAT(refusal(files), HasSubstr("cut short")) << size;
    }
  }
}

TEST(Recovery, AHoleInTheUnsyncedEndIsATornTail) {
  StillNode node(sample_directory());
  node.client.call({"SET", "f", noise(2000)});
  node.run("SET g 7");
  Files files = node.disk.files();
  files[kIncrement].replace(1024, 512, 512, '\0');
  Files after = StillNode(files).disk.files();
  EXPECT_EQ(keys_in(after), "abcde");
  EXPECT_EQ(after[kIncrement] + after[kLog + ".discarded"], files[kIncrement]);
}

TEST(Recovery, ANewIncrementMayReachTheDiskBeforeTheEndOfTheOldOneUntilItIsSynced) {
  StillNode node(sample_directory());
  const std::size_t synced = node.disk.files()[kIncrement].size();
  node.run("SET f 6");
  node.disk.fail("sync", ".base.rdb");
  EXPECT_THROW(node.keeper.rewrite(), std::system_error);
  node.run("SET g 7");
  const auto cut_to = [&](std::size_t size) {
    Files files = node.disk.files();
    files[kIncrement].resize(size);
    return files;
  };
  for (const std::size_t size : {synced, synced + 10}) {
    StillNode restarted(cut_to(size));
    restarted.run("SET h 8");
    EXPECT_EQ(keys_in(restarted.disk.files()), "abcdeh");
    EXPECT_THAT(restarted.disk.files()[kLog + ".discarded"], HasSubstr("\r\ng\r\n"));
  }
  node.instance.journal.sync();
  node.run("SET h 8");
  EXPECT_THAT(refusal(cut_to(synced)), HasSubstr("Nothing was changed"));
}

TEST(Recovery, APlaceInReplicationHoldsOnlyWhileTheLogIsUnchanged) {
  const journal::StreamPosition position{"id", 100, 1};
  StillNode node(sample_directory());
  node.keeper.record_stop(position);
  Files files = node.disk.files();
  StillNode restarted(files);
  EXPECT_EQ(restarted.keeper.loaded_position(), position);

  restarted.run("SET f 6");
  EXPECT_EQ(StillNode(restarted.disk.files()).keeper.loaded_position(), std::nullopt);
  restarted.keeper.save();
  EXPECT_EQ(StillNode(restarted.disk.files()).keeper.loaded_position(), std::nullopt);
  files[kIncrement] += bare_log({"SET z 1"});
  EXPECT_EQ(StillNode(files).keeper.loaded_position(), std::nullopt);
}

TEST(Recovery, DamageToAnyByteOfTheLogStopsStartUp) {
  const Files intact = sample_directory();
  for (const std::string& path : {kBase, kIncrement}) {
    for (std::size_t offset = 0; offset < intact.at(path).size(); ++offset) {
      Files files = intact;
      files[path][offset] ^= 0x10;
      ASSERT_THAT(refusal(files), ::testing::AllOf(HasSubstr(path), HasSubstr("offset"))) << offset;
    }
  }
}

TEST(Recovery, AShortenedFileStopsStartUpUnlessItIsTheLast) {
  StillNode node(sample_directory());
  node.disk.fail("sync", ".base.rdb");
  EXPECT_THROW(node.keeper.rewrite(), std::system_error);
  node.run("SET f 6");
  const Files intact = node.disk.files();
  ASSERT_EQ(keys_in(intact), "abcdef");
  for (const std::string& path : {kBase, kIncrement, kManifest}) {
    for (std::size_t size = 0; size < intact.at(path).size(); ++size) {
      Files files = intact;
      files[path].resize(size);
      ASSERT_THAT(refusal(files), HasSubstr("Nothing was changed")) << path << " " << size;
    }
  }
}

TEST(Recovery, AMissingFileStopsStartUp) {
  for (const std::string& path : {kBase, kIncrement, kManifest}) {
    Files files = sample_directory();
    files.erase(path);
    EXPECT_THAT(refusal(files), HasSubstr("is missing"));
    EXPECT_THAT(refusal(files, unlogged_settings()), HasSubstr("is missing"));
  }
}

TEST(Recovery, AnUnlistedLogStopsStartUp) {
  for (const std::string& path : {kLog + ".3.incr.aof", std::string("d/appendonly.aof")}) {
    Files files = sample_directory();
    files[path] = bare_log({"SET z 1"});
    EXPECT_THAT(refusal(files), HasSubstr(path));
  }
}

TEST(Recovery, AForeignSnapshotBesideALogIsRefusedWithTheChoices) {
  Files files = sample_directory();
  files[kDump] = snapshot_after({"SET z 1"});  // The same size and time as the log's own.
  EXPECT_THAT(refusal(files), HasSubstr("Move d/dump.rdb away"));
  EXPECT_THAT(refusal(files, unlogged_settings()), HasSubstr("key \"z\""));
}

TEST(Recovery, AForeignSnapshotIsHarmlessIfTheLogHoldsItAll) {
  Files files = sample_directory();
  files[kDump] = snapshot_after({"SET c 3"});
  EXPECT_EQ(keys_in(files), "abcde");
}

TEST(Recovery, AForeignSnapshotIsRefusedIfItKeepsAKeyForLonger) {
  StillNode node;
  node.run("SET a 1 EX 100");
  Files files = node.disk.files();
  for (const char* line : {"SET a 1", "SET a 1 EX 101"}) {
    files[kDump] = snapshot_after({line});
    EXPECT_THAT(refusal(files), HasSubstr("key \"a\""));
  }
  files[kDump] = snapshot_after({"SET a 1 EX 100"});
  EXPECT_EQ(keys_in(files), "a");
}

TEST(Recovery, ThePreviousSnapshotIsNotIgnoredWhenItIsPutBack) {
  StillNode node(sample_directory());
  const std::string backup = node.disk.files()[kDump];
  const auto restore_after = [&](std::string_view mishap) {
    node.run(mishap);
    node.keeper.save();
    Files files = node.disk.files();
    files[kDump] = backup;
    return files;
  };
  EXPECT_THAT(refusal(restore_after("DEL a")), HasSubstr("does not belong"));
  EXPECT_EQ(keys_in(restore_after("FLUSHALL")), "a");
}

TEST(Recovery, AnEmptyLogGivesWayToASnapshot) {
  Files files = StillNode().disk.files();
  files[kDump] = snapshot_after({"SET z 1"});
  EXPECT_EQ(keys_in(StillNode(files).disk.files()), "z");
}

TEST(Recovery, ALogThatDeletedEverythingDoesNotGiveWayToItsOwnSnapshot) {
  StillNode node(sample_directory());
  node.run("FLUSHALL");
  node.keeper.rewrite();
  EXPECT_EQ(keys_in(node.disk.files()), "");
}

TEST(Recovery, RedissSnapshotIsPassedOverOnlyIfOlderThanItsLog) {
  Files files = redis_directory(bare_log({"SET a 1", "SET b 2", "DEL a"}));
  files[kDump] = snapshot_after({"SET a 1"});
  EXPECT_THAT(refusal(files), HasSubstr("does not belong"));

  BareNode node;
  SimulatedDisk disk(files);
  disk.modification_time = node.clock.now();
  const Saver saver(node.instance, disk);
  EXPECT_EQ(keys_in(disk.files()), "b");
  EXPECT_EQ(keys_in(kept_copy(disk.files())), "a");
}

TEST(Recovery, TheTimesOfCopiedFilesDoNotDecideBetweenRedissSnapshotAndItsLog) {
  Files files = redis_directory(bare_log({"SET stale 1"}));
  files[kDump] = snapshot_after({"SET fresh 1"});
  BareNode node;
  SimulatedDisk disk(files);
  disk.modification_time = node.clock.now() + 3'600'000;
  EXPECT_THROW(Saver(node.instance, disk), InvalidInput);
}

TEST(Recovery, ASnapshotPutThereWhileRunningIsNotOverwritten) {
  StillNode node(sample_directory());
  node.disk.create(kDump)->write(0, snapshot_after({"SET z 1"}));
  node.keeper.save();
  EXPECT_EQ(keys_in(kept_copy(node.disk.files())), "z");
}

TEST(Recovery, ExpiredKeysStayUntilTheLogHasBeenReplayed) {
  StillNode node;
  node.run("SET a 1 PX 10");
  node.keeper.rewrite();
  node.run("PERSIST a");

  BareNode later;
  later.clock.advance(1000);
  SimulatedDisk disk(node.disk.files());
  const Saver saver(later.instance, disk);
  EXPECT_EQ(later.run("GET a"), "\"1\"");
}

TEST(Recovery, AWriteThatFailedHalfWayReplays) {
  StillNode node;
  node.run("PFADD h");
  node.run(R"(SETRANGE h 16 "\x70\x00")");  // The runs now end at register 12288.
  EXPECT_THAT(node.run(R"(PFADD h "" a)"), StartsWith("-INVALIDOBJ"));
  EXPECT_EQ(StillNode(node.disk.files()).digest(), node.digest());
}

TEST(Recovery, AnUnknownCommandIsSkippedOnlyOnRequestAndTheLogIsKept) {
  const Files files =
      redis_directory(bare_log({"SET a 1", "MULTI", "LPUSH l x", "SET b 2", "EXEC", "RENAME l m"}));
  EXPECT_THAT(refusal(files), ::testing::ContainsRegex("LPUSH.*offset 42.*skip-unsupported-types"));

  config::Settings settings = logged_settings();
  settings.skip_unsupported_types = true;
  const Files after = StillNode(files, settings).disk.files();
  EXPECT_EQ(keys_in(after), "ab");
  EXPECT_EQ(kept_copy(after)[kIncrement], files.at(kIncrement));
}

TEST(Recovery, ACommandIsNotSkippedIfThatCouldLeaveAKeyWrong) {
  config::Settings settings = logged_settings();
  settings.skip_unsupported_types = true;
  for (const char* line : {"BITFIELD a SET u8 0 1", "SWAPDB 0 1"}) {
    const Files files = redis_directory(bare_log({"SET a 1", "LPUSH l x", line}));
    EXPECT_THAT(refusal(files, settings), HasSubstr("could leave wrong values"));
  }
  EXPECT_EQ(keys_in(redis_directory(bare_log({"SET a 1", "JSON.SET j $ 1"})), settings), "a");
}

TEST(Recovery, TooFewDatabasesStopStartUp) {
  config::Settings settings = logged_settings();
  settings.databases = 1;
  EXPECT_THAT(refusal({{kDump, snapshot_after({"SELECT 1", "SET a 1"})}}, settings),
              HasSubstr("database 1"));
  EXPECT_THAT(refusal(redis_directory(bare_log({"SELECT 1", "SET a 1"})), settings),
              HasSubstr("out of range"));
}

TEST(Recovery, AKeyThatAppearsTwiceStopsStartUp) {
  std::string snapshot = snapshot_after({"MSET key1 x key2 x"});
  snapshot.replace(snapshot.find("key2"), 4, "key1");
  EXPECT_THAT(refusal({{kDump, snapshot}}), HasSubstr("\"key1\" appears twice"));
}

TEST(Recovery, TwoServersCannotShareFiles) {
  StillNode first;
  config::Settings settings = logged_settings();
  const auto start = [&] {
    BareNode second(settings);
    const Saver saver(second.instance, first.disk);
  };
  settings.dbfilename = "other.rdb";
  EXPECT_THAT(start, ::testing::ThrowsMessage<InvalidInput>(HasSubstr("in use")));
  settings.appenddirname = "other";
  EXPECT_NO_THROW(start());
  settings.dbfilename = "dump.rdb";
  EXPECT_THAT(start, ::testing::ThrowsMessage<InvalidInput>(HasSubstr("in use")));
}

/// The keys that salvage recovers. The original must stay as it was.
std::string salvaged_keys(const Files& files) {
  BareNode node;
  SimulatedDisk disk(files);
  salvage_directory(node.instance, disk, "new", [](std::string_view) {});
  Files after = disk.files();
  const std::string snapshot = after.extract("new/dump.rdb").mapped();
  EXPECT_EQ(after, files);
  return keys_in({{kDump, snapshot}});
}

TEST(Salvage, LosesOnlyWhatIsDamaged) {
  Files files = sample_directory();
  files[kIncrement][files[kIncrement].find("\nd\r") + 1] = 'x';
  EXPECT_EQ(salvaged_keys(files), "abce");
  files.erase(kManifest);
  EXPECT_EQ(salvaged_keys(files), "abce");
  files[kBase].clear();
  EXPECT_EQ(salvaged_keys(files), "ce");
}

TEST(Salvage, TakesTheNewerOfTheSnapshotAndALogThatIsCutShort) {
  StillNode node(sample_directory());
  node.keeper.save();
  node.run("SET f 6");
  node.run("SET g 7");
  node.keeper.record_stop(std::nullopt);
  Files files = node.disk.files();
  files[kIncrement].pop_back();
  EXPECT_EQ(salvaged_keys(files), "abcdef");
  files[kIncrement].resize(100);
  EXPECT_EQ(salvaged_keys(files), "abcde");
  files.erase(kIncrement);
  EXPECT_EQ(salvaged_keys(files), "abcde");
}

TEST(Salvage, KeepsTheKeysOfASnapshotUpToTheDamage) {
  const std::string snapshot = snapshot_after({"SET a 1", "SELECT 1", "SET b 2222"});
  EXPECT_EQ(salvaged_keys({{kDump, snapshot.substr(0, snapshot.size() - 10)}}), "a");
}

TEST(Salvage, RefusesADestinationThatHoldsFiles) {
  BareNode node;
  SimulatedDisk disk(sample_directory());
  EXPECT_THROW(salvage_directory(node.instance, disk, "d", [](std::string_view) {}), InvalidInput);
}

TEST(Check, FindsDamageInASnapshotThatStartUpDoesNotRead) {
  StillNode node;
  node.client.call({"SET", "a", noise(10'000)});
  node.keeper.save();
  Files files = node.disk.files();
  const auto check = [&] {
    BareNode checker;
    SimulatedDisk disk(files);
    return check_directory(checker.instance, disk, [](std::string_view) {});
  };
  EXPECT_TRUE(check());
  files[kDump][9000] ^= 1;
  EXPECT_FALSE(check());
  EXPECT_EQ(keys_in(files), "a");
}

}  // namespace
}  // namespace cardis::persistence
