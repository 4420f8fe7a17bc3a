#include "cardis/persistence/inspection.h"

#include <format>

#include "cardis/rdb/reader.h"
#include "persistence/saver.h"

namespace cardis::persistence {
namespace {

struct KeyDiscarder final : rdb::Visitor {
  void on_key(rdb::Record&& /*record*/) override {}
};

void print_findings(const Loaded& found, PrintLine print) {
  if (const auto& torn = found.torn_tail) {
    print(std::format("{} has a torn tail, which is dropped: {} bytes at offset {}", torn->path,
                      torn->length, torn->offset));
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

}  // namespace

bool check_directory(engine::Instance& instance, FileSystem& files, PrintLine print) {
  DataDirectory directory(files, *instance.config.current());
  const Recovered recovered = recover(instance, directory);
  print(describe(recovered, instance, directory));
  print_findings(recovered, print);
  if (recovered.source != Recovered::Source::kLog || !recovered.snapshot) return true;

  const std::string path = directory.snapshot_path();
  try {
    KeyDiscarder discarder;
    rdb::read_snapshot(files.map(path)->bytes(), discarder, rdb::OnUnsupported::kSkip);
    return true;
  } catch (const rdb::ReadError& error) {
    print(std::format("{} is not needed to start, but is damaged: {}", path, error.what()));
    return false;
  }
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

  if (!manifest.parts().empty() && !(snapshot && manifest.replaced_by == snapshot)) {
    for (const auto& part : manifest.parts()) print("Reading " + directory.log().path_of(part));
    print_findings(loader.replay_log(directory.log(), manifest), print);
    if (snapshot) print(directory.snapshot_path() + " was not used, and may hold older data");
  } else if (snapshot) {
    print("Reading " + directory.snapshot_path());
    print_findings(loader.load_snapshot_file(directory.snapshot_path()), print);
  } else {
    throw InvalidInput(std::format("there is no data in {}", directory.path()));
  }

  const std::string path = destination + "/" + settings->dbfilename;
  files.make_directory(destination);
  write_snapshot_file(instance, *files.create(path), [] {}, [] {});
  files.sync_directory(destination);
  files.sync_directory(destination + "/..");
  print(std::format("Wrote {} keys to {}", count_keys(instance), path));
}

}  // namespace cardis::persistence
