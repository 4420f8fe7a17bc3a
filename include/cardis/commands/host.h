#pragma once

#include <functional>

#include "cardis/commands/table.h"
#include "cardis/engine/instance.h"
#include "cardis/persistence/persistence.h"
#include "cardis/replication/node.h"

namespace cardis::commands {

/// An instance that has Cardis's commands, and the parts above the engine that some of them need.
/// Every instance that runs table() is one.
struct Host : engine::Instance {
  Host(config::Config& configuration, const Clock& time_source)
      : Instance(configuration, table(), time_source) {}

  // Set before clients are served. Each is absent where the commands run without that part.
  persistence::Persistence* persistence = nullptr;
  replication::Node* replication = nullptr;
  /// Makes the server stop serving. Any thread may call it.
  std::function<void()> stop_serving;
};

}  // namespace cardis::commands
