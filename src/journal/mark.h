#pragma once

// Marks are the lines that Cardis adds to Redis's append-only format. They start with '#', so Redis
// skips them, and they have a fixed width:
//
//   #F2 00000000004b 000000000032 0000 9d1b5c0e4a7f3c21 00000000004b 5e0c77a1\r\n
//    |  offset       length       db   checksum         synced       check
//    kind, then the format's version
//
// A frame mark (F) precedes the commands of one commit. It holds its own offset in the file, which
// exposes a frame that was dropped, repeated or moved; the length and CRC-64 of the commands; and
// the database selected where they start, so that salvage can resume at any frame. It also says how
// much of the file had been synced, which tells a hole that a power cut left from later damage.
//
// An opening mark (O) starts each file. Its offset is the size of the file before it, which exposes
// a file that has lost its end, and `synced` is how much of that file had been synced. Its other
// fields are zero.
//
// The check is the low half of the CRC-64 of the line before it. Without it a damaged length would
// reach past the end of the file, and pass for a write that a crash cut short.
//
// Version 1, which is still read, lacks `synced`. All before such a mark is taken to be synced.

#include <cstdint>
#include <optional>
#include <string_view>

namespace cardis::journal {

struct Mark {
  enum class Kind : char { kFrame = 'F', kOpening = 'O' };

  /// The width of the marks that are written.
  static constexpr std::size_t kSize = 75;

  Kind kind = Kind::kFrame;
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
  int db = 0;
  std::uint64_t checksum = 0;
  std::uint64_t synced = 0;
  bool is_version_1 = false;

  std::size_t size() const;
  /// Fills size() bytes.
  void encode(char* line) const;
  /// Reads the mark that `bytes` start with, if they start with an intact one.
  static std::optional<Mark> decode(std::string_view bytes);
  /// Where the first intact frame mark at or after `from` starts; the end if there is none.
  static std::size_t find_frame(std::string_view bytes, std::size_t from);
  /// Whether a `#` line, given with its line end, was probably meant as a mark.
  static bool resembles(std::string_view line);
};

}  // namespace cardis::journal
