#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "cardis/base/file_system.h"
#include "cardis/config/settings.h"
#include "cardis/journal/log_directory.h"

namespace cardis::persistence {

/// One server's snapshot file and log, and its claim on them. Not thread-safe.
class DataDirectory {
 public:
  /// Claims the files that exist, and those that the settings will have written. Throws
  /// InvalidInput if another process has.
  DataDirectory(FileSystem& files, const config::Settings& settings);

  // A server that persists nothing claims nothing, so each is called before writing.
  void claim_snapshot();
  void claim_log();

  FileSystem& files() { return files_; }
  const std::string& path() const { return path_; }
  const std::string& snapshot_name() const { return snapshot_name_; }
  std::string snapshot_path() const { return path_ + "/" + snapshot_name_; }
  /// Where a snapshot is written before it replaces the last one.
  std::string unfinished_snapshot_path() const { return snapshot_path() + ".tmp"; }
  journal::LogDirectory& log() { return log_; }

  /// Tells one snapshot from another by its size and its two ends, which hold its time and its
  /// checksum. Nothing if there is no such file.
  std::optional<std::uint64_t> fingerprint(const std::string& path);

  // Each makes a copy that no save or rewrite will touch, laid out as a data directory, and returns
  // that directory's path.
  std::string keep_snapshot();
  std::string keep_log();

  /// The bytes in the snapshot file and the log.
  std::uint64_t size_on_disk();
  /// Makes `path` a data directory with the same files, by hard links if the file system has them.
  void link_into(const std::string& path);
  /// Undoes link_into().
  void remove_copy(const std::string& path);

  /// Removes what a save or a rewrite left when it was cut short.
  void tidy();

 private:
  std::unique_ptr<FileLock> lock(const std::string& name);
  std::string make_kept_directory(std::uint64_t identity);
  void copy(const std::string& from, const std::string& to);

  FileSystem& files_;
  std::string path_;
  std::string snapshot_name_;
  std::string log_directory_name_;
  std::string log_stem_;
  journal::LogDirectory log_;
  std::unique_ptr<FileLock> snapshot_claim_;
  std::unique_ptr<FileLock> log_claim_;
};

}  // namespace cardis::persistence
