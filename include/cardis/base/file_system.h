#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cardis/base/clock.h"

namespace cardis {

/// A file open for writing. Its members may be called from several threads at once.
class File {
 public:
  virtual ~File() = default;

  /// Writes all of `bytes` at `offset`. If it throws, any prefix of them may have been written.
  virtual void write(std::uint64_t offset, std::string_view bytes) = 0;
  /// Makes the content survive a power cut. If it throws, what was written since the last success
  /// may never reach the disk, even if a later call succeeds.
  virtual void sync() = 0;
  /// Starts writing a range to the disk without waiting, so that a later sync() has little to do.
  virtual void start_sync(std::uint64_t offset, std::uint64_t length) = 0;
  /// Sets disk room aside for a range, without changing the file's size, if the file system can.
  virtual void reserve(std::uint64_t offset, std::uint64_t length) = 0;
  /// Sets the size, and gives back any room reserved beyond it.
  virtual void truncate(std::uint64_t size) = 0;
};

/// The content of a file, readable for as long as this object lives.
class MappedFile {
 public:
  virtual ~MappedFile() = default;

  virtual std::string_view bytes() const = 0;
  /// A hint that the bytes before `offset` need not stay resident. They remain readable.
  virtual void done_before(std::size_t offset) = 0;
};

/// A claim on a name, held until this object is destroyed or the process dies.
class FileLock {
 public:
  virtual ~FileLock() = default;
};

/// Everything that persistence asks of the disk, so that tests can make any step fail. Failures
/// throw std::system_error, whose message names the operation and the path. Thread-safe.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  /// Makes an empty file, or empties the one that is there.
  virtual std::unique_ptr<File> create(const std::string& path) = 0;
  /// Opens a file that exists.
  virtual std::unique_ptr<File> open(const std::string& path) = 0;
  virtual std::unique_ptr<MappedFile> map(const std::string& path) = 0;
  /// Returns nothing if there is no such file.
  virtual std::optional<std::uint64_t> size(const std::string& path) = 0;
  virtual Millis modified(const std::string& path) = 0;
  /// The names in a directory, sorted; none if there is no such directory.
  virtual std::vector<std::string> list(const std::string& directory) = 0;

  /// Atomically replaces `to`. Like every change to a directory, it survives a power cut only
  /// after sync_directory().
  virtual void rename(const std::string& from, const std::string& to) = 0;
  /// Gives a file a second name, which must be free. Returns false if this file system cannot.
  virtual bool link(const std::string& from, const std::string& to) = 0;
  /// Does nothing if there is no such file.
  virtual void remove(const std::string& path) = 0;
  /// Does nothing if the directory exists.
  virtual void make_directory(const std::string& path) = 0;
  /// Does nothing unless there is such a directory and it is empty.
  virtual void remove_directory(const std::string& path) = 0;
  /// Does nothing on a file system that cannot.
  virtual void sync_directory(const std::string& path) = 0;

  /// Claims `name` within `directory`, and writes nothing. Returns null if it is claimed already.
  virtual std::unique_ptr<FileLock> lock(const std::string& directory, std::string_view name) = 0;
};

/// The operating system's files.
FileSystem& local_file_system();

}  // namespace cardis
