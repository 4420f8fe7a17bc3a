#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

namespace cardis::importer {

/// The bytes of a file or pipe, as they are stored. This is the one place where reading waits.
class Source {
 public:
  /// Runs before each read, and ten times a second while a read waits, so that whatever the layers
  /// above are in the middle of, the rows they have finished can be sent.
  using Heartbeat = std::function<void()>;

  /// "-" is standard input. Throws std::system_error.
  explicit Source(const std::string& path, Heartbeat heartbeat = [] {});
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source();

  /// Waits for some bytes and returns how many came, or 0 at the end. After a signal it reads once
  /// more without waiting, which empties a pipe, and then throws Interrupted.
  std::size_t read(std::span<char> destination);
  /// The share read so far, from 0 to 1. A pipe has none.
  std::optional<double> progress() const;

 private:
  Heartbeat heartbeat_;
  int descriptor_;
  std::uint64_t size_ = 0;
  std::uint64_t bytes_read_ = 0;
  bool interrupted_ = false;
};

}  // namespace cardis::importer
