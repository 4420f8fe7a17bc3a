#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "cardis/base/error.h"
#include "cardis/resp/parser.h"

namespace cardis::journal {

/// A fault in a log file that a crash cannot explain. The message gives the cause and the offset.
class Damage : public InvalidInput {
 public:
  Damage(std::string_view cause, std::size_t offset);
};

/// Reads one log file: Cardis's frames, Redis's bare commands, or a mix of the two. No command is
/// handed out before its whole frame or transaction has been checked.
class LogReader {
 public:
  /// `start` is where the commands begin, if a snapshot comes first. `previous_size` is that of the
  /// last increment before this one that is not empty, if the log has any before it. `synced` is
  /// how much of the file is known, from elsewhere, to have been synced.
  explicit LogReader(std::string_view file, std::size_t start = 0,
                     std::optional<std::uint64_t> previous_size = std::nullopt,
                     std::uint64_t synced = 0);

  /// The next few commands, valid until the next call; none at the end. Throws Damage.
  std::span<const resp::Request> next();

  /// Where the commands returned so far end. Once next() has returned none, whatever lies beyond
  /// this offset is a torn tail: a write that a crash cut short, or all from a hole that a power
  /// cut left.
  std::size_t offset() const { return at_; }

  /// Whether the latest commands came without a frame, and so were not written by Cardis.
  bool bare() const { return bare_; }

  /// After Damage, moves to the next intact frame mark and returns the database that it starts in.
  /// If there is none, moves to the end.
  std::optional<int> skip_damage();

 private:
  // Each checks what starts at `at`, and returns where it ends, or nothing if it is torn.
  std::optional<std::size_t> check_annotation(std::size_t at) const;
  std::optional<std::size_t> check_command(std::size_t at, std::string_view& name);
  std::optional<std::size_t> check_transaction(std::size_t at);

  bool check_next();
  bool check_next_unless_hole();
  std::span<const resp::Request> parse(std::size_t from, std::size_t to, std::size_t most);

  std::string_view bytes_;
  std::size_t at_;
  std::size_t checked_;
  std::optional<std::uint64_t> previous_size_;
  std::uint64_t synced_;
  /// How far frames lie from where their marks say, once salvage has passed lost or added bytes.
  std::uint64_t displacement_ = 0;
  bool bare_ = false;
  /// Whether the latest mark was of a version that tells what had been synced.
  bool tracks_syncs_ = false;
  resp::Parser parser_;
};

}  // namespace cardis::journal
