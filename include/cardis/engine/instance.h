#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "cardis/base/clock.h"
#include "cardis/config/config.h"
#include "cardis/engine/channels/channels.h"
#include "cardis/engine/clients.h"
#include "cardis/engine/command.h"
#include "cardis/journal/journal.h"
#include "cardis/statistics/sampler.h"
#include "cardis/statistics/slow_log.h"
#include "cardis/statistics/stats.h"
#include "cardis/store/keyspace.h"

namespace cardis::engine {

/// What all threads of one server share. Each part is thread-safe by itself.
struct Instance {
  Instance(config::Config& configuration, const CommandTable& table, const Clock& time_source);

  /// The bytes of the data and of all buffers.
  std::size_t used_memory() const;

  config::Config& config;
  const CommandTable& commands;
  const Clock& clock;
  const Millis started_at;
  const std::string run_id;

  store::Keyspace keyspace;
  journal::Journal journal;
  Clients clients;
  Channels channels;
  statistics::Stats stats;
  statistics::Sampler sampler;
  statistics::SlowLog slow_log;

  /// The data is being read at start-up, so only replay may touch it. If it is set, that is before
  /// the first command, and once cleared it stays so.
  std::atomic<bool> loading = false;
  /// Clients may not write, and keys neither expire nor are evicted. It is read under stripe locks,
  /// so whoever sets it can then lock every stripe once to wait for writes under way.
  std::atomic<bool> is_replica = false;
  /// Replicas that are keeping up, for `min-replicas-to-write`.
  std::atomic<std::int64_t> good_replicas = 0;
};

}  // namespace cardis::engine
