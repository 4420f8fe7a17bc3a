#pragma once

#include <atomic>
#include <optional>

#include "cardis/commands/host.h"
#include "cardis/config/config.h"
#include "cardis/dashboard/dashboard.h"
#include "cardis/persistence/persistence.h"
#include "cardis/replication/node.h"
#include "cardis/server/process.h"
#include "cardis/server/server.h"
#include "cardis/server/supervisor.h"

namespace cardis {

/// The parts of a running server, and the order in which they start and stop. It answers clients
/// from the first moment, with LOADING until another thread has read the data.
class Service {
 public:
  /// Starts listening. Throws if an address cannot be had.
  Service(config::Config& config, const server::Supervisor& supervisor);

  /// Serves until told to stop. Throws if the data cannot be loaded, or the last writes saved. If
  /// told to stop while loading, it ends the process instead of returning.
  void run();

 private:
  void load();
  void on_termination_signal();
  void stop_serving();
  [[noreturn]] void abandon_loading();

  const server::Supervisor& supervisor_;
  commands::Host host_;
  server::Server server_;
  std::optional<server::PidFile> pid_file_;
  // The loading thread makes these two. Others reach them through host_ until it has ended.
  std::optional<persistence::Persistence> persistence_;
  std::optional<replication::Node> node_;
  std::atomic<bool> load_failed_ = false;
  std::optional<dashboard::Dashboard> dashboard_;
};

}  // namespace cardis
