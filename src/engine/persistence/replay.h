#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "cardis/engine/executor.h"
#include "cardis/engine/omissions.h"
#include "cardis/journal/log_directory.h"
#include "cardis/journal/log_reader.h"
#include "cardis/rdb/reader.h"

namespace cardis::engine {

/// What reading a snapshot file or a log found.
struct Replayed {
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
class Replayer {
 public:
  /// Gets a message that names the file, the cause and the offset. It either throws, or returns to
  /// have the rest salvaged.
  using FaultHandler = std::function<void(const std::string& message)>;

  Replayer(Instance& instance, FileSystem& files, FaultHandler on_fault);

  Replayed load_snapshot_file(const std::string& path);
  Replayed replay_log(const journal::LogDirectory& log, const journal::Manifest& manifest);

 private:
  /// Returns where the snapshot ends, if it is intact.
  std::optional<std::size_t> load(std::optional<Millis> now);
  void replay_file(bool is_base, bool is_snapshot, std::optional<std::uint64_t> previous_size);
  void replay_commands(journal::LogReader& reader, Session& session);
  void execute(std::span<const resp::Request> batch, Session& session);
  // For `skip-unsupported-types`.
  void execute_or_omit(const resp::Request& request, Session& session);
  void run_with_omissions(Call& call);
  void count_skipped(resp::Args command);

  void check_replies(std::span<const resp::Request> batch, Session& session);
  void report_errors(std::span<const resp::Request> batch, Session& session);
  std::size_t offset_of(const resp::Request& request) const;
  void report(std::string_view cause) const;

  Instance& instance_;
  FileSystem& files_;
  FaultHandler on_fault_;
  Executor executor_;
  bool skip_unsupported_;
  Omissions omissions_;
  // The file being read.
  std::string path_;
  std::unique_ptr<MappedFile> file_;
  Replayed found_;
};

}  // namespace cardis::engine
