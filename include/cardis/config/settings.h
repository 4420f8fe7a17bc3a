#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cardis/base/log.h"

namespace cardis::config {

inline constexpr std::size_t kMebibyte = std::size_t{1} << 20;
inline constexpr std::size_t kGibibyte = std::size_t{1} << 30;

enum class FsyncPolicy { kAlways, kEverySecond, kNo };

enum class Supervisor { kNone, kSystemd, kAuto, kUpstart };

enum class EvictionPolicy {
  kNoEviction,
  kAllKeysLru,
  kVolatileLru,
  kAllKeysRandom,
  kVolatileRandom,
  kVolatileTtl,
};

/// Asks for a snapshot once `seconds` have passed and `changes` were made since the last one.
struct SaveRule {
  std::int64_t seconds = 0;
  std::int64_t changes = 0;

  bool operator==(const SaveRule&) const = default;
};

struct Endpoint {
  std::string host;
  std::uint16_t port = 0;

  bool operator==(const Endpoint&) const = default;
};

/// The value of every option, each named as in the configuration file. Sizes are in bytes, and
/// durations in seconds unless noted. src/config/options.cpp describes each and sets its range.
struct Settings {
  // Network
  std::uint16_t port = 6379;  ///< 0: no TCP.
  /// A leading '-' marks an address that may be unavailable. "*" and "::*" mean all of a family.
  std::vector<std::string> bind = {"127.0.0.1", "-::1"};
  std::string unixsocket;
  std::uint32_t unixsocketperm = 0;  ///< 0: as the umask leaves it.
  std::int64_t tcp_backlog = 511;
  std::int64_t tcp_keepalive = 300;  ///< 0: off.
  std::int64_t timeout = 0;          ///< 0: never.
  std::uint16_t http_port = 0;       ///< 0: off.
  std::vector<std::string> http_allowed_hosts;

  // Access
  bool protected_mode = true;
  std::string requirepass;  ///< Empty: none.

  // Process
  std::int64_t io_threads = 0;  ///< 0: from the cores available.
  std::int64_t databases = 16;
  bool daemonize = false;
  Supervisor supervised = Supervisor::kNone;
  std::string pidfile;
  std::string logfile;  ///< Empty: standard output.
  log::Level loglevel = log::Level::kNotice;
  std::int64_t slowlog_log_slower_than = 10'000;  ///< Microseconds. Negative: off.
  std::int64_t slowlog_max_len = 128;

  // Persistence
  std::string dir = ".";
  std::string dbfilename = "dump.rdb";
  std::vector<SaveRule> save = {{3600, 1}, {300, 100}, {60, 10'000}};
  bool stop_writes_on_bgsave_error = true;
  bool skip_unsupported_types = false;
  bool appendonly = true;
  FsyncPolicy appendfsync = FsyncPolicy::kEverySecond;
  std::string appendfilename = "appendonly.aof";
  std::string appenddirname = "appendonlydir";
  std::int64_t auto_aof_rewrite_percentage = 100;  ///< 0: off.
  std::size_t auto_aof_rewrite_min_size = 64 * kMebibyte;

  // Limits
  std::int64_t maxclients = 10'000;
  std::size_t proto_max_bulk_len = 512 * kMebibyte;
  std::size_t client_query_buffer_limit = kGibibyte;   ///< The largest request.
  std::size_t client_backlog_limit = 256 * kMebibyte;  ///< Requests held while replies are unread.
  std::size_t client_output_limit = kGibibyte;         ///< Unsent replies.
  std::int64_t multi_max_commands = 10'000'000;
  std::int64_t unauthenticated_max_arguments = 10;
  std::size_t unauthenticated_max_bulk_len = 16'384;
  std::size_t maxmemory = 0;  ///< 0: no limit.
  EvictionPolicy maxmemory_policy = EvictionPolicy::kNoEviction;
  std::int64_t maxmemory_samples = 5;

  // Value types
  std::size_t hll_sparse_max_bytes = 3000;
  std::int64_t set_max_intset_entries = 512;
  std::int64_t set_max_listpack_entries = 128;
  std::size_t set_max_listpack_value = 64;
  std::string uv_default_bucket = "1d";
  std::string uv_default_tz = "UTC";
  std::string uv_default_retention = "none";
  std::int64_t uv_default_precision = 14;

  // Replication
  std::optional<Endpoint> replicaof;
  std::string masterauth;
  std::string masteruser;
  std::size_t repl_backlog_size = 16 * kMebibyte;
  std::int64_t repl_timeout = 60;
  std::int64_t repl_ping_replica_period = 10;
  std::int64_t replica_priority = 100;
  std::string replica_announce_ip;
  std::uint16_t replica_announce_port = 0;
  std::size_t replica_output_limit = 256 * kMebibyte;
  std::int64_t min_replicas_to_write = 0;
  std::int64_t min_replicas_max_lag = 10;
};

}  // namespace cardis::config
