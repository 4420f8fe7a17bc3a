#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "cardis/journal/log_directory.h"
#include "cardis/journal/log_reader.h"
#include "cardis/persistence/replayer.h"
#include "cardis/rdb/reader.h"

namespace cardis::persistence {

/// What reading a snapshot file or a log found.
struct Loaded {
  struct TornTail {
    std::string path;
    std::uint64_t offset;
    std::uint64_t length;
  };

  std::size_t commands = 0;
  /// Whether the last of them was written by something other than Cardis.
  bool ends_bare = false;
  std::optional<TornTail> torn_tail;
  /// What `skip-unsupported-types` left out: counts by type or command.
  std::map<std::string, std::size_t> skipped;
};

rdb::OnUnsupported unsupported_policy(const config::Settings& settings);

/// Loads files into an instance that is not serving yet, and changes nothing on disk.
class FileLoader {
 public:
  /// Gets a message that names the file, the cause and the offset. It either throws, or returns to
  /// have the rest salvaged.
  using FaultHandler = std::function<void(const std::string& message)>;

  FileLoader(engine::Instance& instance, FileSystem& files, FaultHandler on_fault);

  Loaded load_snapshot_file(const std::string& path);
  Loaded replay_log(const journal::LogDirectory& log, const journal::Manifest& manifest);

 private:
  /// Returns where the snapshot ends, if it is intact.
  std::optional<std::size_t> load(std::optional<Millis> now);
  void replay_file(bool is_base, bool is_snapshot, std::optional<std::uint64_t> previous_size);
  void replay_commands(journal::LogReader& reader);
  void replay_batch(std::span<const resp::Request> batch);
  void report(std::string_view cause) const;

  engine::Instance& instance_;
  FileSystem& files_;
  FaultHandler on_fault_;
  Replayer replayer_;
  // The file being read.
  std::string path_;
  std::unique_ptr<MappedFile> file_;
  Loaded found_;
};

}  // namespace cardis::persistence
