#pragma once

// What both ends of a link must agree on.
//
//   replica                               primary
//   AUTH, REPLCONF ...               ->
//   PSYNC id offset+1, or PSYNC ? -1 ->
//                                    <-   +CONTINUE id, then the stream; or
//                                    <-   +FULLRESYNC id offset
//                                    <-   $length and a snapshot; or
//                                    <-   $EOF:mark, a snapshot and the mark
//   REPLCONF ACK offset              ->
//                                    <-   the stream
//
// Until the snapshot starts, the primary may send bare newlines to show that it is there. The
// replica does the same until it has loaded the snapshot.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cardis/base/buffer.h"
#include "cardis/base/clock.h"

namespace cardis::replication {

/// How often a side that is busy shows that it is there.
constexpr Millis kKeepaliveInterval = 500;

constexpr std::size_t kIdSize = 40;
constexpr std::size_t kEndMarkSize = 40;
constexpr std::string_view kEndMarkPrefix = "$EOF:";
/// The snapshot's header field for the database that is selected where the stream starts.
constexpr std::string_view kStreamDbField = "repl-stream-db";

bool is_stream_id(std::string_view text);
/// Whether a stream can go on from this id and offset.
bool is_starting_point(std::string_view id, std::int64_t offset);

/// Removes the next line that is not blank, and returns it without its end, if it is all there.
/// Throws LinkError if it is longer than any that a primary sends.
std::optional<std::string> take_line(Buffer& input);

/// For timeouts, which a change of the wall clock must not set off.
inline Millis steady_now() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

}  // namespace cardis::replication
