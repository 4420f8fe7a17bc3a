#include "cardis/persistence/inspection.h"

#include <algorithm>
#include <format>

#include "cardis/rdb/reader.h"
#include "persistence/saver.h"

namespace cardis::persistence {
namespace {

struct KeyDiscarder final : rdb::Visitor {
  void on_key(rdb::Record&& /*record*/) override {}
};

void print_findings(const Loaded& found, PrintLine print) {
  for (const auto& [path, offset, length] : found.torn_tails) {
    print(std::format("{} has a torn tail, which is not loaded: {} bytes at offset {}", path,
                      length, offset));
  }
  for (const auto& [what, count] : found.skipped) {
    print(std::format("Skipped as unsupported: {} ({})", what, count));
  }
}

/// The manifest if it accounts for all the files, and otherwise what their names suggest.
journal::Manifest manifest_to_salvage(journal::LogDirectory& log, PrintLine print) {
  try {
    log.read();
    log.verify();
    return log.manifest().value_or(journal::Manifest());
  } catch (const InvalidInput& error) {
    print(std::format("Going by the files' names, because {}", error.what()));
    return log.guess_manifest();
  }
}

/// What is wrong with the snapshot file, if anything.
std::optional<std::string> snapshot_damage(DataDirectory& directory) {
  try {
    KeyDiscarder discarder;
    rdb::read_snapshot(directory.files().map(directory.snapshot_path())->bytes(), discarder,
                       rdb::OnUnsupported::kSkip);
    return std::nullopt;
  } catch (const rdb::ReadError& error) {
    return error.what();
  }
}

/// Whether the log has lost so much of its end that this snapshot holds all that is left, and more.
bool log_ends_before(std::uint64_t snapshot, DataDirectory& directory) {
  const auto& manifest = directory.log().manifest();
  if (!manifest || !manifest->saved || manifest->covers.empty() ||
      manifest->covers.back() != snapshot) {
    return false;
  }
  return std::ranges::all_of(manifest->increments, [&](const journal::Manifest::Part& part) {
    const std::string path = directory.log().path_of(part);
    if (!directory.files().size(path)) return true;
    const std::uint64_t size = directory.files().map(path)->bytes().find_last_not_of('\0') + 1;
    return size == 0 || journal::Manifest::Extent{part.sequence, size} < *manifest->saved;
  });
}

}  // namespace

bool check_directory(engine::Instance& instance, FileSystem& files, PrintLine print) {
  DataDirectory directory(files, *instance.config.current());
  const Recovered recovered = recover(instance, directory);
  print(describe(recovered, instance, directory));
  print_findings(recovered, print);
  if (recovered.snapshot_in_doubt) {
    print(std::format("{} may hold data that the log lacks. The server will keep a copy of it",
                      directory.snapshot_path()));
  }
  if (recovered.source != Recovered::Source::kLog || !recovered.snapshot) return true;

  const auto damage = snapshot_damage(directory);
  if (damage) {
    print(std::format("{} is not needed to start, but is damaged: {}", directory.snapshot_path(),
                      *damage));
  }
  return !damage;
}

void salvage_directory(engine::Instance& instance, FileSystem& files,
                       const std::string& destination, PrintLine print) {
  if (!files.list(destination).empty()) {
    throw InvalidInput(std::format("{} is not empty; salvage needs a new directory", destination));
  }
  const auto settings = instance.config.current();
  DataDirectory directory(files, *settings);
  const journal::Manifest manifest = manifest_to_salvage(directory.log(), print);
  const auto snapshot = directory.fingerprint(directory.snapshot_path());
  FileLoader loader(instance, files,
                    [&](const std::string& fault) { print("Passed over: " + fault); });

  const bool is_intact = snapshot && !snapshot_damage(directory);
  const bool is_newer = is_intact && log_ends_before(*snapshot, directory);
  if (is_newer) print("The log is cut short, and the snapshot is newer than what is left of it");

  if (!is_newer && !manifest.parts().empty() && !(snapshot && manifest.replaced_by == snapshot)) {
    for (const auto& part : manifest.parts()) print("Reading " + directory.log().path_of(part));
    print_findings(loader.replay_log(directory.log(), manifest, FileLoader::Holes::kAreDamage),
                   print);
    if (is_intact) {
      print(directory.snapshot_path() +
            " is intact and was not used. To start from it, copy it to a directory by itself");
    }
  } else if (snapshot) {
    print("Reading " + directory.snapshot_path());
    print_findings(loader.load_snapshot_file(directory.snapshot_path()), print);
  } else {
    throw InvalidInput(std::format("there is no data in {}", directory.path()));
  }

  const std::string path = destination + "/" + settings->dbfilename;
  files.make_directory(destination);
  write_snapshot_file(instance, *files.create(path), {}, [] {});
  files.sync_directory(destination);
  files.sync_directory(destination + "/..");
  print(std::format("Wrote {} keys to {}", count_keys(instance), path));
}

}  // namespace cardis::persistence
