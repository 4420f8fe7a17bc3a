#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "cardis/base/buffer.h"
#include "cardis/resp/request.h"

namespace cardis::resp {

/// The stream cannot be read any further. The message is Redis's, without "Protocol error: ".
class ProtocolError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Limits {
  static constexpr std::size_t kNone = std::numeric_limits<std::size_t>::max();

  std::size_t bulk_length = kNone;
  /// Tighter limits, set while the client has yet to authenticate.
  std::size_t unauthenticated_arguments = kNone;
  std::size_t unauthenticated_bulk_length = kNone;
};

/// How much of a stream's unfinished request has been checked, so that one that arrives in many
/// pieces is not read again from its start each time. One per stream.
struct Progress {
  std::size_t checked_bytes = 0;
  std::size_t missing_arguments = 0;
};

/// Turns bytes into requests without copying them. It does no I/O and keeps no state between calls
/// other than scratch space, so one parser can serve many streams.
class Parser {
 public:
  /// Returns up to `most` whole requests from the front of `input`; none if more input is needed.
  /// They last until the next call, and as long as `input` does. The next call for the stream must
  /// start at the first request that the caller did not use.
  /// Throws ProtocolError if the first request is malformed; a later one only ends the batch.
  std::span<const Request> parse(std::string_view input, Progress& progress,
                                 const Limits& limits = {}, std::size_t most = 32);

 private:
  // Each returns the bytes it took, or 0 if the first request is not all there.
  std::size_t parse_arrays(std::string_view input, Progress& progress, const Limits& limits,
                           std::size_t most);
  std::size_t parse_inline(std::string_view input, const Limits& limits);
  /// Returns the first of the new places.
  std::string_view* grow_arguments();

  // A batch fills the front of each.
  std::vector<Request> requests_;
  std::vector<std::string_view> arguments_;
  std::size_t request_count_ = 0;
  std::size_t argument_count_ = 0;
  Buffer inline_requests_;
};

}  // namespace cardis::resp
