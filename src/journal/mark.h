#pragma once

// Marks are the lines that Cardis adds to Redis's append-only format. They start with '#', so Redis
// skips them, and they have a fixed width:
//
//   #F1 00000000003e 000000000032 0000 9d1b5c0e4a7f3c21 5e0c77a1\r\n
//    |  offset       length       db   checksum         check
//    kind, then the format's version
//
// A frame mark (F) precedes the commands of one commit. It holds its own offset in the file, which
// exposes a frame that was dropped, repeated or moved; the length and CRC-64 of the commands; and
// the database selected where they start, so that salvage can resume at any frame.
//
// An opening mark (O) starts each file. Its offset is the size of the file before it, which exposes
// a file that has lost its end. Its other fields are zero.
//
// The check is the low half of the CRC-64 of the line before it. Without it a damaged length would
// reach past the end of the file, and pass for a write that a crash cut short.

#include <cstdint>
#include <optional>
#include <string_view>

namespace cardis::journal {

struct Mark {
  enum class Kind : char { kFrame = 'F', kOpening = 'O' };

  static constexpr std::size_t kSize = 62;

  Kind kind = Kind::kFrame;
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
  int db = 0;
  std::uint64_t checksum = 0;

  /// Fills kSize bytes.
  void encode(char* line) const;
  /// Reads the mark that `bytes` start with, if they start with an intact one.
  static std::optional<Mark> decode(std::string_view bytes);
  /// Whether a `#` line, given with its line end, was probably meant as a mark.
  static bool resembles(std::string_view line);
};

}  // namespace cardis::journal
