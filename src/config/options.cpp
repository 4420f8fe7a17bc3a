// The option table. A new option needs a member of Settings and a row here.

#include "config/option.h"

namespace cardis::config {
namespace table {
namespace {

using namespace field;
using enum Change;
using S = Settings;

constexpr std::int64_t kOneMebibyte = kMebibyte;
constexpr std::string_view kNoEffectOnSets =
    "No effect, since sets have one encoding. Kept for tools that set it.";

// clang-format off
std::vector<Option> network() {
  return {
      {"port", port(&S::port), kAtStart,
       "TCP port for clients. 0 turns TCP off."},
      {"bind", tokens(&S::bind, "address ..."), kAtStart,
       "Addresses to listen on. `*` and `::*` mean every IPv4 and every IPv6 address. "
       "A leading `-` lets the server start when that address is unavailable."},
      {"unixsocket", path(&S::unixsocket), kAtStart,
       "Also listen on this Unix socket."},
      {"unixsocketperm", permissions(&S::unixsocketperm), kAtStart,
       "Mode of the Unix socket. 0 leaves it to the umask."},
      {"tcp-backlog", number(&S::tcp_backlog), kAtStart,
       "How many new connections may wait to be accepted."},
      {"tcp-keepalive", seconds(&S::tcp_keepalive), kLive,
       "How long a connection may be silent before TCP checks that its peer is still there. "
       "0 turns the checks off. A change applies only to new connections."},
      {"timeout", seconds(&S::timeout), kLive,
       "Close a client that has been idle this long. 0 never does."},
  };
}

std::vector<Option> dashboard() {
  return {
      {"http-port", port(&S::http_port), kAtStart,
       "Port of the read-only dashboard, `/metrics` and `/healthz`. 0 turns them off."},
      {"http-allowed-hosts", tokens(&S::http_allowed_hosts, "host ..."), kLive,
       "Further host names under which browsers may reach the dashboard."},
  };
}

std::vector<Option> access() {
  return {
      {"protected-mode", flag(&S::protected_mode), kLive,
       "While there is no password, serve only clients on this machine."},
      {"requirepass", password(&S::requirepass), kLive,
       "Password that clients give with AUTH or HELLO, as the user `default`."},
  };
}

std::vector<Option> process() {
  return {
      {"io-threads", number(&S::io_threads, 0, 128), kAtStart,
       "Threads that read requests and run commands. 0 means one for each core that the process "
       "may use, up to 8."},
      {"databases", number(&S::databases, 1, 1024), kAtStart,
       "How many databases SELECT can choose from."},
      {"daemonize", flag(&S::daemonize), kAtStart,
       "Detach from the terminal and run in the background."},
      {"supervised", choice(&S::supervised, {"no", "systemd", "auto", "upstart"}), kAtStart,
       "With `systemd` or `auto`, tell systemd when the server is ready and when it stops. "
       "`upstart` has no effect."},
      {"pidfile", path(&S::pidfile), kAtStart,
       "File that holds the process id while the server runs."},
  };
}

std::vector<Option> messages() {
  return {
      {"logfile", path(&S::logfile), kAtStart,
       "File that messages are appended to. Empty means standard output."},
      {"loglevel", choice(&S::loglevel, {"debug", "verbose", "notice", "warning", "nothing"}), kLive,
       "The least important kind of message that is written."},
      {"slowlog-log-slower-than", number(&S::slowlog_log_slower_than, -1, kLargest), kLive,
       "Microseconds that a command must take to enter SLOWLOG. -1 turns it off.",
       {"commandlog-execution-slower-than"}},
      {"slowlog-max-len", number(&S::slowlog_max_len, 0, kLargest), kLive,
       "How many entries SLOWLOG keeps.",
       {"commandlog-slow-execution-max-len"}},
  };
}

std::vector<Option> snapshots() {
  return {
      {"dir", path(&S::dir), kProtected,
       "Directory of the snapshot and the log."},
      {"dbfilename", file_name(&S::dbfilename), kProtected,
       "Name of the snapshot."},
      {"save", save_rules(&S::save), kLive,
       "When to write a snapshot. `300 100` means once 300 seconds have passed and 100 changes "
       "were made since the last one. Any pair may trigger it, and an empty value turns it off."},
      {"stop-writes-on-bgsave-error", flag(&S::stop_writes_on_bgsave_error), kLive,
       "After a failed save, refuse writes until one succeeds. This applies only while there are "
       "`save` rules and no write log."},
      {"skip-unsupported-types", flag(&S::skip_unsupported_types), kLive,
       "When a snapshot or a primary has keys of a type that Cardis lacks, leave them out and "
       "report them instead of stopping."},
  };
}

std::vector<Option> write_log() {
  return {
      {"appendonly", flag(&S::appendonly), kLive,
       "Log every write before it is acknowledged."},
      {"appendfsync", choice(&S::appendfsync, {"always", "everysec", "no"}), kLive,
       "When the log is forced to disk: before each reply, once a second, or when the system "
       "chooses. This matters for a power cut, not for a killed process."},
      {"appendfilename", file_name(&S::appendfilename), kAtStart,
       "Prefix of the log's file names."},
      {"appenddirname", file_name(&S::appenddirname), kAtStart,
       "Folder of the log, inside `dir`."},
      {"auto-aof-rewrite-percentage", number(&S::auto_aof_rewrite_percentage), kLive,
       "Rewrite the log when it has grown by this percentage since the last rewrite. 0 never does."},
      {"auto-aof-rewrite-min-size", size(&S::auto_aof_rewrite_min_size), kLive,
       "A smaller log is not rewritten automatically."},
  };
}

std::vector<Option> clients() {
  return {
      {"maxclients", number(&S::maxclients, 1), kLive,
       "The most connections served at once. It is lowered at start-up if the limit on open "
       "files is too low for it."},
      {"proto-max-bulk-len", size(&S::proto_max_bulk_len, kOneMebibyte), kLive,
       "Longest argument, and longest string value."},
      {"client-query-buffer-limit", size(&S::client_query_buffer_limit, kOneMebibyte), kLive,
       "A client is disconnected if one request is larger than this."},
      {"client-backlog-limit", size(&S::client_backlog_limit, kOneMebibyte), kLive,
       "How many bytes of requests may wait to run while their client is not reading its replies."},
      {"client-output-limit", size(&S::client_output_limit, kOneMebibyte), kLive,
       "A client is disconnected when its unsent replies exceed this."},
      {"multi-max-commands", number(&S::multi_max_commands, 1), kLive,
       "The most commands that one transaction may queue."},
      {"unauthenticated-max-arguments", number(&S::unauthenticated_max_arguments, 7), kLive,
       "The most arguments in a request from a client that has not given the password."},
      {"unauthenticated-max-bulk-len", size(&S::unauthenticated_max_bulk_len, 128), kLive,
       "The longest argument from a client that has not given the password."},
  };
}

std::vector<Option> memory() {
  return {
      {"maxmemory", size(&S::maxmemory), kLive,
       "Size of the data at which `maxmemory-policy` takes effect. 0 means no limit. The "
       "process needs more than this, for buffers and snapshots."},
      {"maxmemory-policy",
       choice(&S::maxmemory_policy, {"noeviction", "allkeys-lru", "volatile-lru", "allkeys-random",
                                     "volatile-random", "volatile-ttl"}), kLive,
       "Which keys are removed at the limit. `noeviction` refuses writes instead, and the "
       "`volatile` policies remove only keys that have a deadline."},
      {"maxmemory-samples", number(&S::maxmemory_samples, 1, 64), kLive,
       "How many random keys are compared to choose each one that is removed."},
  };
}

std::vector<Option> value_types() {
  return {
      {"hll-sparse-max-bytes", size(&S::hll_sparse_max_bytes), kLive,
       "A sparse HyperLogLog turns dense when it would outgrow this."},
      {"uv-default-bucket", token(&S::uv_default_bucket, "duration"), kLive,
       "BUCKET of a counter that is created without one."},
      {"uv-default-tz", token(&S::uv_default_tz, "zone"), kLive,
       "TZ of a counter that is created without one."},
      {"uv-default-retention", token(&S::uv_default_retention, "duration|none"), kLive,
       "RETENTION of a counter that is created without one."},
      {"uv-default-precision", number(&S::uv_default_precision, 10, 18), kLive,
       "PRECISION of a counter that is created without one."},
  };
}

std::vector<Option> as_replica() {
  return {
      {"replicaof", endpoint(&S::replicaof), kAtStart,
       "Start as a replica of this primary. The REPLICAOF command changes it later.",
       {"slaveof"}},
      {"masterauth", password(&S::masterauth), kLive,
       "Password of the primary.",
       {"primaryauth"}},
      {"masteruser", token(&S::masteruser, "name"), kLive,
       "User to give with that password.",
       {"primaryuser"}},
      {"replica-priority", number(&S::replica_priority), kLive,
       "Sentinel promotes the replica with the lowest number, and never one with 0.",
       {"slave-priority"}},
      {"replica-announce-ip", token(&S::replica_announce_ip, "address"), kLive,
       "Address that a replica reports to its primary, when the one it connects from is wrong.",
       {"slave-announce-ip"}},
      {"replica-announce-port", port(&S::replica_announce_port), kLive,
       "Port that a replica reports to its primary. 0 means `port`.",
       {"slave-announce-port"}},
  };
}

std::vector<Option> as_primary() {
  return {
      {"repl-backlog-size", size(&S::repl_backlog_size, 1), kLive,
       "How much of the latest writes is kept, so that a replica can reconnect without a full copy."},
      {"repl-timeout", seconds(&S::repl_timeout, 1), kLive,
       "A primary or a replica drops its link when the other side has been silent this long."},
      {"repl-ping-replica-period", seconds(&S::repl_ping_replica_period, 1), kLive,
       "Time between a primary's pings to its replicas.",
       {"repl-ping-slave-period"}},
      {"replica-output-limit", size(&S::replica_output_limit, kOneMebibyte), kLive,
       "A replica that falls further behind than this is disconnected."},
      {"min-replicas-to-write", number(&S::min_replicas_to_write), kLive,
       "Refuse writes while fewer replicas than this are keeping up.",
       {"min-slaves-to-write"}},
      {"min-replicas-max-lag", seconds(&S::min_replicas_max_lag), kLive,
       "A replica is keeping up if its last acknowledgement is no older than this.",
       {"min-slaves-max-lag"}},
  };
}

std::vector<Option> without_effect() {
  return {
      {"set-max-intset-entries", number(&S::set_max_intset_entries, 0, kLargest), kLive,
       kNoEffectOnSets},
      {"set-max-listpack-entries", number(&S::set_max_listpack_entries, 0, kLargest), kLive,
       kNoEffectOnSets},
      {"set-max-listpack-value", size(&S::set_max_listpack_value), kLive,
       kNoEffectOnSets},
  };
}
// clang-format on

}  // namespace
}  // namespace table

std::span<const OptionGroup> option_groups() {
  static const std::vector<OptionGroup> groups = {
      {"Network", table::network()},
      {"Access", table::access()},
      {"Dashboard", table::dashboard()},
      {"Process", table::process()},
      {"Messages and slow commands", table::messages()},
      {"Data files and snapshots", table::snapshots()},
      {"The write log", table::write_log()},
      {"Limits on clients", table::clients()},
      {"Memory", table::memory()},
      {"Sketches and counters", table::value_types()},
      {"Following a primary", table::as_replica()},
      {"Feeding replicas", table::as_primary()},
      {"Accepted for compatibility", table::without_effect()},
  };
  return groups;
}

}  // namespace cardis::config
