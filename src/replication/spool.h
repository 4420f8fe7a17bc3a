#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "cardis/base/buffer.h"
#include "cardis/net/stream.h"

namespace cardis::replication {

/// A queue of bytes in a file that has no name, and so vanishes with this object or the process.
/// What the disk cannot take is held in memory. Not thread-safe.
class Spool {
 public:
  struct Limits {
    /// The room that it leaves free on the disk.
    std::uint64_t disk_to_spare = 0;
    std::size_t memory = 0;
  };

  /// The file is made in `directory`, when it is first needed.
  Spool(std::string directory, Limits limits);

  std::uint64_t size() const { return size_; }
  /// Returns false, having added nothing, if there is no room.
  bool push(std::string_view bytes);
  /// Some of the oldest bytes, until the next call. Throws LinkError if they cannot be read back.
  std::string_view front();
  void consume(std::size_t size);

 private:
  /// Bytes in memory, and then the next bytes of the file.
  struct Piece {
    Buffer held;
    std::uint64_t filed = 0;
  };

  bool write_to_file(std::string_view bytes);

  const std::string directory_;
  const Limits limits_;
  net::Descriptor file_;
  std::uint64_t read_at_ = 0;
  std::uint64_t write_at_ = 0;
  std::deque<Piece> pieces_;
  std::size_t held_ = 0;
  std::uint64_t size_ = 0;
};

}  // namespace cardis::replication
