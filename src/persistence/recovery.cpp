#include "persistence/recovery.h"

#include <algorithm>
#include <format>

#include "cardis/rdb/dump.h"
#include "cardis/rdb/reader.h"

namespace cardis::persistence {
namespace {

[[noreturn]] void refuse_to_start(const std::string& cause) {
  throw InvalidInput(cause +
                     ". Nothing was changed. `cardis-check --salvage-to NEW_DIR`, given "
                     "this server's options, copies out all that can be read.");
}

/// Throws at the first key of a snapshot that the keyspace lacks, holds another value for, or
/// would expire sooner.
class SnapshotComparer final : public rdb::Visitor {
 public:
  explicit SnapshotComparer(engine::Instance& instance)
      : txn_(instance.keyspace), database_count_(instance.keyspace.database_count()) {
    txn_.declare_all();
    txn_.begin(instance.clock.now(), store::Mode::kNeverExpire);
  }

  void on_aux(std::string_view name, std::string_view value) override {
    if (name == "ctime") second_taken = parse_integer(value);
  }

  void on_key(rdb::Record&& record) override {
    if (record.deadline && *record.deadline < txn_.now()) return;
    if (!holds(record)) {
      throw InvalidInput(
          std::format("its key {} is not the same in the log", quote(record.key.substr(0, 200))));
    }
  }

  std::optional<std::int64_t> second_taken;

 private:
  bool holds(const rdb::Record& record) {
    if (record.db >= database_count_) return false;
    txn_.select(record.db);
    const store::Entry* entry = txn_.peek(record.key);
    if (entry == nullptr) return false;
    const bool expires_sooner =
        entry->has_deadline() && (!record.deadline || entry->deadline() < *record.deadline);
    if (expires_sooner) return false;
    ours_.clear();
    theirs_.clear();
    rdb::dump(ours_, entry->value());
    rdb::dump(theirs_, record.value);
    return ours_.view() == theirs_.view();
  }

  store::Transactor txn_;
  int database_count_;
  Buffer ours_;
  Buffer theirs_;
};

/// Whether the files' times show that the snapshot was taken before the log was last written. A
/// copy may have new times, so the snapshot's own must agree with the second that it records.
bool predates_log(DataDirectory& directory, std::int64_t second_taken) {
  constexpr std::int64_t kSecondsToSaveAnything = 60;
  constexpr std::uint64_t kLeastBytesSavedPerSecond = 1 << 20;
  FileSystem& files = directory.files();
  const journal::LogDirectory& log = directory.log();
  const std::string snapshot = directory.snapshot_path();
  const auto longest_save =
      kSecondsToSaveAnything +
      static_cast<std::int64_t>(files.size(snapshot).value_or(0) / kLeastBytesSavedPerSecond);
  return second_taken >= files.modified(snapshot) / 1000 - longest_save &&
         second_taken <= files.modified(log.path_of(log.manifest()->parts().back())) / 1000;
}

/// With the log loaded, throws rdb::ReadError at the first key of the snapshot file that differs.
/// Returns whether every key could be compared.
bool compare_snapshot(engine::Instance& instance, DataDirectory& directory,
                      SnapshotComparer& comparer) {
  const auto file = directory.files().map(directory.snapshot_path());
  const auto policy = unsupported_policy(*instance.config.current());
  return rdb::read_snapshot(file->bytes(), comparer, policy).skipped.empty();
}

bool log_holds_snapshot(engine::Instance& instance, DataDirectory& directory) {
  SnapshotComparer comparer(instance);
  try {
    return compare_snapshot(instance, directory, comparer);
  } catch (const rdb::ReadError&) {
    return false;
  }
}

/// With the log loaded, judges a snapshot file that the manifest does not know. Returns whether it
/// remains in doubt.
bool judge_unknown_snapshot(engine::Instance& instance, DataDirectory& directory,
                            bool log_is_foreign) {
  const journal::LogDirectory& log = directory.log();
  SnapshotComparer comparer(instance);
  try {
    return !compare_snapshot(instance, directory, comparer);
  } catch (const rdb::ReadError& difference) {
    // Redis leaves its last snapshot beside its log, and records nothing that ties the two.
    if (log_is_foreign && comparer.second_taken &&
        predates_log(directory, *comparer.second_taken)) {
      return true;
    }
    throw InvalidInput(
        std::format("{0} is damaged or does not belong to the log in {1}: {2}. Nothing was "
                    "changed. Move {0} away to start "
                    "from the log, or move {1} away to start from the snapshot.",
                    directory.snapshot_path(), log.path(), difference.what()));
  }
}

}  // namespace

std::size_t count_keys(const engine::Instance& instance) {
  std::size_t keys = 0;
  for (int db = 0; db < instance.keyspace.database_count(); ++db) {
    keys += instance.keyspace.count(db).keys;
  }
  return keys;
}

std::string describe(const Recovered& recovered, const engine::Instance& instance,
                     DataDirectory& directory) {
  if (recovered.source == Recovered::Source::kNothing) {
    return std::format("There is no data in {}", directory.path());
  }
  const bool from_log = recovered.source == Recovered::Source::kLog;
  return std::format("Loaded {} keys from {}", count_keys(instance),
                     from_log ? directory.log().path() : directory.snapshot_path());
}

Recovered recover(engine::Instance& instance, DataDirectory& directory) {
  journal::LogDirectory& log = directory.log();
  try {
    log.read();
    log.verify();
  } catch (const InvalidInput& error) {
    refuse_to_start(error.what());
  }
  const std::optional<journal::Manifest>& manifest = log.manifest();
  const std::optional<std::uint64_t> snapshot = directory.fingerprint(directory.snapshot_path());
  FileLoader loader(instance, directory.files(), refuse_to_start);
  std::vector<Loaded::TornTail> torn_tails;

  if (manifest && !(snapshot && manifest->replaced_by == snapshot)) {
    Recovered recovered{loader.replay_log(log, *manifest), Recovered::Source::kLog, snapshot};
    const auto& covers = manifest->covers;
    if (!snapshot || std::ranges::contains(covers, *snapshot)) {
      // Without a recorded length, a log that was cut short looks like one that deleted keys.
      recovered.snapshot_in_doubt =
          snapshot && !manifest->synced && !log_holds_snapshot(instance, directory);
      return recovered;
    }
    // An empty log gives way to a snapshot, unless that may hold keys that the log deleted.
    const bool foreign = manifest->foreign || recovered.ends_bare;
    if (count_keys(instance) > 0 || !recovered.skipped.empty() ||
        (foreign && recovered.commands > 0)) {
      recovered.snapshot_in_doubt = judge_unknown_snapshot(instance, directory, foreign);
      return recovered;
    }
    torn_tails = std::move(recovered.torn_tails);
  }
  if (!snapshot) return {};
  Recovered recovered{loader.load_snapshot_file(directory.snapshot_path()),
                      Recovered::Source::kSnapshot, snapshot};
  recovered.torn_tails = std::move(torn_tails);
  return recovered;
}

}  // namespace cardis::persistence
