#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "cardis/base/buffer.h"
#include "importer/source.h"

struct z_stream_s;

namespace cardis::importer {

inline constexpr std::string_view kGzipMagic = "\x1f\x8b";

/// The text of a source, unpacked if it is gzip. It never waits for more while it has some to give.
class Input {
 public:
  explicit Input(Source& source);

  /// Returns how many bytes it wrote, or 0 at the end. Throws InvalidInput if gzip data is damaged,
  /// cut short or followed by something else.
  std::size_t read(std::span<char> destination);

 private:
  enum class State { kStart, kPlain, kInMember, kAfterMember };

  bool read_ahead();
  bool at_gzip_member();
  std::size_t copy(std::span<char> destination);
  std::size_t unpack(std::span<char> destination);
  bool start_next_member();

  Source& source_;
  State state_ = State::kStart;
  Buffer ahead_;  // read from the source, and not yet used
  bool source_ended_ = false;
  std::unique_ptr<z_stream_s, void (*)(z_stream_s*)> stream_;
};

}  // namespace cardis::importer
