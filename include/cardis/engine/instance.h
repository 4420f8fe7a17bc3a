#pragma once

#include <atomic>
#include <functional>
#include <string>

#include "cardis/base/clock.h"
#include "cardis/config/config.h"
#include "cardis/engine/channels.h"
#include "cardis/engine/clients.h"
#include "cardis/engine/command.h"
#include "cardis/engine/slow_log.h"
#include "cardis/engine/stats.h"
#include "cardis/engine/trends.h"
#include "cardis/journal/journal.h"
#include "cardis/store/keyspace.h"

namespace cardis::replication {
class Node;
}

namespace cardis::engine {

class Persistence;

/// What all threads of one server share. Each part is thread-safe by itself.
struct Instance {
  Instance(config::Config& configuration, const CommandTable& table, const Clock& time_source);

  config::Config& config;
  const CommandTable& commands;
  const Clock& clock;
  const Millis started_at;
  const std::string run_id;

  store::Keyspace keyspace;
  journal::Journal journal;
  Clients clients;
  Channels channels;
  Stats stats;
  Trends trends;
  SlowLog slow_log;

  /// Clients may not write, and keys neither expire nor are evicted. Executors read it under their
  /// locks, so whoever sets it can then lock every stripe once to wait for writes under way.
  std::atomic<bool> is_replica = false;
  /// Replicas that are keeping up, for `min-replicas-to-write`.
  std::atomic<std::int64_t> good_replicas = 0;

  // Set before commands run. Each is absent where the engine runs without that part.
  Persistence* persistence = nullptr;
  replication::Node* replication = nullptr;
  /// Makes the server stop serving and its run() return.
  std::function<void()> stop_serving;
};

}  // namespace cardis::engine
