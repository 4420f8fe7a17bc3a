#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "cardis/base/buffer.h"
#include "cardis/base/file_system.h"

namespace cardis::journal {

/// One increment of the log, open for appending. One thread at a time writes and reserves; the
/// other members are thread-safe.
class LogFile {
 public:
  /// Continues `file` after its first `size` bytes. `previous_size` is that of the last increment
  /// before it that is not empty. All those bytes must have been synced.
  explicit LogFile(std::unique_ptr<File> file, std::uint64_t size = 0,
                   std::uint64_t previous_size = 0);

  std::uint64_t size() const { return size_.load(std::memory_order_acquire); }
  /// How many of those bytes would survive a power cut.
  std::uint64_t synced() const { return synced_.load(std::memory_order_relaxed); }

  /// Records that this file takes over from `previous`.
  void follow(const LogFile& previous);
  /// Writes the opening mark, if the file is empty.
  void begin();
  /// Fills in the mark for which `frame` starts with room, and writes the frame. After a failure,
  /// the next call must bring the same frame, which then overwrites its own torn copy.
  void append(Buffer& frame, int db);

  /// The bytes that can be appended without needing more of the disk.
  std::uint64_t room() const { return reserved_ > size() ? reserved_ - size() : 0; }
  /// Makes room() at least `bytes`, and more if the disk has it to spare.
  void reserve(std::uint64_t bytes);

  /// Returns whether all that was appended before the call is on the disk. One failure is final,
  /// because the kernel may have dropped the pages that it could not write.
  bool sync() noexcept;
  /// Gives back the unused room. Nothing more may be appended.
  void finish() noexcept;

  /// Declares that the log no longer gives the live data, as a failed sync does.
  void distrust(const std::string& reason);
  bool trusted() const { return trusted_.load(std::memory_order_acquire); }
  /// Why the file is not trusted(). Call it only then.
  const std::string& failure() const { return failure_; }

 private:
  std::unique_ptr<File> file_;
  std::atomic<std::uint64_t> size_;
  std::uint64_t previous_size_;
  std::uint64_t previous_synced_;
  std::uint64_t reserved_ = 0;

  std::mutex sync_mutex_;  ///< The kernel reports a failure to only one of two concurrent syncs.
  std::atomic<std::uint64_t> synced_;

  std::once_flag distrusted_;
  std::atomic<bool> trusted_{true};
  std::string failure_;
};

}  // namespace cardis::journal
