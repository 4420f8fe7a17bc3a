#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "cardis/base/file_system.h"
#include "persistence/file_loader.h"

namespace cardis::persistence {

/// The end of a log that start-up could not load. It moves to a file of its own, in place of the
/// last such end. That takes room, so on a full disk it stays where it is, and the log cannot be
/// written, until there is some. Thread-safe.
class DiscardedTail : public std::enable_shared_from_this<DiscardedTail> {
 public:
  DiscardedTail(FileSystem& files, const journal::LogDirectory& log,
                std::vector<Loaded::TornTail> pieces);

  /// Moves it, unless that has been done. Throws std::system_error.
  void set_aside();
  /// The size that one of the log's files has without it.
  std::uint64_t size_without(const std::string& path) const;
  /// Opens one of the log's files, such that any change to it first calls set_aside().
  std::unique_ptr<File> open_guarded(const std::string& path);

 private:
  void copy_out();

  FileSystem& files_;
  const std::string directory_;
  const std::string path_;
  mutable std::mutex mutex_;
  std::vector<Loaded::TornTail> pieces_;
  bool copied_ = false;
};

}  // namespace cardis::persistence
