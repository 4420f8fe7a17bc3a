#pragma once

#include "cardis/engine/command.h"
#include "cardis/store/key.h"

namespace cardis::engine {

/// What is known of a request before it runs.
struct Plan {
  /// Null if no row runs it.
  const Command* command = nullptr;
  /// Set if the command has a lone key.
  store::Key key;
};

}  // namespace cardis::engine
