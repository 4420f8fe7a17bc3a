#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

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
  /// What a crash left unfinished, in the log's order. All but the first are whole files.
  std::vector<TornTail> torn_tails;
  /// Where the data stands in a replication stream, if the files prove that.
  std::optional<journal::StreamPosition> stream;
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
  /// What to make of a hole that a power cut may have left.
  enum class Holes : std::uint8_t { kEndTheLog, kAreDamage };
  Loaded replay_log(const journal::LogDirectory& log, const journal::Manifest& manifest,
                    Holes holes = Holes::kEndTheLog);

 private:
  /// Returns where the snapshot ends, if it is intact.
  std::optional<std::size_t> load(std::optional<Millis> now);
  void replay_base(const std::string& path);
  // Each returns where the intact part of its file ends.
  std::uint64_t replay_increment(const std::string& path,
                                 std::optional<std::uint64_t> previous_size, std::uint64_t synced);
  std::uint64_t replay_to_end(journal::LogReader reader);

  void replay_increments(const journal::LogDirectory& log, const journal::Manifest& manifest,
                         Holes holes);
  bool were_cut_off(std::span<const std::string> later, std::uint64_t end);
  void refuse_torn_tail();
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
