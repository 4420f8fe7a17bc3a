#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cardis::journal {

/// The list of a log's files, in Redis's format. Cardis adds comment lines, which Redis skips:
///
///   # cardis-crc64 3f1c9a0b5d7e2468
///   # cardis-covers 90ab17c2e44d03f5
///   file appendonly.aof.2.base.rdb seq 2 type b
///   file appendonly.aof.2.incr.aof seq 2 type i
struct Manifest {
  struct Part {
    std::string name;
    std::uint64_t sequence = 0;

    bool operator==(const Part&) const = default;
  };

  /// A snapshot, commands, or a snapshot followed by commands.
  std::optional<Part> base;
  /// Commands, oldest first.
  std::vector<Part> increments;

  /// Fingerprints of snapshot files that hold nothing newer than the log.
  std::vector<std::uint64_t> covers;
  /// The fingerprint of a snapshot file that replaces the log, which is no longer being written.
  std::optional<std::uint64_t> replaced_by;
  /// Whether it was read without Cardis's checksum, and so was last written by something else.
  bool foreign = false;

  /// Throws InvalidInput, naming the line.
  static Manifest parse(std::string_view text);
  std::string text() const;

  /// The base, then the increments.
  std::vector<Part> parts() const;
  bool lists(std::string_view name) const;

  bool operator==(const Manifest&) const = default;
};

}  // namespace cardis::journal
