#pragma once

#include <mutex>
#include <optional>

#include "cardis/journal/stream_position.h"

namespace cardis::persistence {

/// Knows where the data stands in a replication stream, so that a restart can resume from there.
class StreamSource {
 public:
  virtual ~StreamSource() = default;

  /// While this is held, the role does not change and a primary's stream is not being applied by
  /// anyone else. Take it before any stripe.
  [[nodiscard]] virtual std::unique_lock<std::mutex> freeze() = 0;
  /// Nothing unless the data is exactly that of some place. Call it frozen, while no command runs.
  virtual std::optional<journal::StreamPosition> position() = 0;
};

}  // namespace cardis::persistence
