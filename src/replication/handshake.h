#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "cardis/base/buffer.h"
#include "cardis/config/settings.h"
#include "cardis/replication/status.h"

namespace cardis::replication {

/// A replica's side of the dialogue up to the answer to PSYNC. It does no I/O.
class Handshake {
 public:
  struct Outcome {
    /// If not, a snapshot follows.
    bool resumed = false;
    /// Where the stream will start.
    Point point;
  };

  Handshake(const config::Settings& settings, std::optional<Point> resume_from);

  /// Takes the primary's replies from `input`, and appends what to send next to `output`. Throws
  /// LinkError, whose text never holds the password.
  std::optional<Outcome> advance(Buffer& input, Buffer& output);

 private:
  Outcome read_outcome(const std::string& reply) const;

  std::optional<Point> resume_from_;
  /// The commands that have yet to be answered.
  std::deque<std::vector<std::string>> commands_;
  bool awaits_reply_ = false;
};

}  // namespace cardis::replication
