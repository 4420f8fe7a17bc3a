#pragma once

#include <atomic>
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

  /// The state of replication. While the data loads it is the role that the settings ask for.
  replication::Status replication_status() const;

  // Each is null until the data is loaded, and where the commands run without that part.
  std::atomic<persistence::Persistence*> persistence = nullptr;
  std::atomic<replication::Node*> replication = nullptr;
  /// Makes the server stop serving. Set it before clients are served. Any thread may call it.
  std::function<void()> stop_serving;
};

}  // namespace cardis::commands
