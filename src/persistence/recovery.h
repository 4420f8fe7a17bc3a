#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cardis/engine/instance.h"
#include "persistence/data_directory.h"
#include "persistence/file_loader.h"

namespace cardis::persistence {

/// Where the data came from.
struct Recovered : Loaded {
  enum class Source { kNothing, kSnapshot, kLog };

  Source source = Source::kNothing;
  /// The snapshot file's fingerprint, if there is one.
  std::optional<std::uint64_t> snapshot;
  /// The snapshot file was passed over for the log, without proof that the log holds all of it.
  bool snapshot_in_doubt = false;
};

/// Loads all that the directory holds into an instance that is not serving yet, whatever
/// `appendonly` says, and changes nothing on disk. Throws InvalidInput, giving the cause and the
/// ways out, if a file is damaged or if the snapshot and the log each hold data that the other
/// lacks.
Recovered recover(engine::Instance& instance, DataDirectory& directory);

std::size_t count_keys(const engine::Instance& instance);
/// A sentence that says how many keys were loaded, and from where.
std::string describe(const Recovered& recovered, const engine::Instance& instance,
                     DataDirectory& directory);

}  // namespace cardis::persistence
