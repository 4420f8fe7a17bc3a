#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cardis/journal/stream_position.h"

namespace cardis::journal {

/// The list of a log's files, in Redis's format. Cardis adds comment lines, which Redis skips:
///
///   # cardis-crc64 3f1c9a0b5d7e2468
///   # cardis-covers 90ab17c2e44d03f5
///   # cardis-synced 2 18432
///   file appendonly.aof.2.base.rdb seq 2 type b
///   file appendonly.aof.2.incr.aof seq 2 type i
struct Manifest {
  struct Part {
    std::string name;
    std::uint64_t sequence = 0;

    bool operator==(const Part&) const = default;
  };

  /// The log up to `size` bytes into the increment with this sequence number.
  struct Extent {
    std::uint64_t sequence = 0;
    std::uint64_t size = 0;

    auto operator<=>(const Extent&) const = default;
  };

  /// A snapshot, commands, or a snapshot followed by commands.
  std::optional<Part> base;
  /// Commands, oldest first.
  std::vector<Part> increments;

  /// Fingerprints of snapshot files that hold nothing newer than the log.
  std::vector<std::uint64_t> covers;
  /// The fingerprint of a snapshot file that replaces the log, which is no longer being written.
  std::optional<std::uint64_t> replaced_by;
  /// How much was on the disk at the last save or clean stop. A log that has less is damaged. It is
  /// zero after a rewrite, and unset only if Redis or the first release wrote the manifest.
  std::optional<Extent> synced;
  /// How much the last snapshot in `covers` holds too.
  std::optional<Extent> saved;
  /// Where replication stood at a clean stop. It holds only while the log ends at `synced`.
  std::optional<StreamPosition> stream;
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
