#include "config/foreign_options.h"

#include <algorithm>
#include <array>

#include "cardis/base/error.h"
#include "cardis/base/text.h"

namespace cardis::config {
namespace {

// In alphabetical order.
constexpr std::string_view kForeignNames = R"(
    acl-pubsub-default aclfile acllog-max-len active-defrag-cycle-max active-defrag-cycle-min
    active-defrag-cycle-us active-defrag-ignore-bytes active-defrag-max-scan-fields
    active-defrag-threshold-lower active-defrag-threshold-upper active-expire-effort
    activedefrag activerehashing always-show-logo aof-disable-auto-gc
    aof-load-corrupt-tail-max-size aof-load-truncated aof-rewrite-cpulist
    aof-rewrite-incremental-fsync aof-timestamp-enabled aof-use-rdb-preamble aof_rewrite_cpulist
    array-slice-size array-sparse-kmax array-sparse-kmin availability-zone bgsave-cpulist
    bgsave_cpulist bind-source-addr bio-cpulist bio_cpulist busy-reply-threshold
    client-output-buffer-limit cluster-allow-pubsubshard-when-down cluster-allow-reads-when-down
    cluster-allow-replica-migration cluster-announce-bus-port cluster-announce-client-ipv4
    cluster-announce-client-ipv6 cluster-announce-client-port cluster-announce-client-tls-port
    cluster-announce-hostname cluster-announce-human-nodename cluster-announce-ip
    cluster-announce-port cluster-announce-tls-port cluster-blacklist-ttl
    cluster-compatibility-sample-ratio cluster-config-file cluster-config-save-behavior
    cluster-databases cluster-enabled cluster-link-sendbuf-limit cluster-manual-failover-timeout
    cluster-migration-barrier cluster-node-timeout cluster-port cluster-preferred-endpoint-type
    cluster-replica-no-failover cluster-replica-validity-factor cluster-require-full-coverage
    cluster-slave-no-failover cluster-slave-validity-factor
    cluster-slot-migration-handoff-max-lag-bytes cluster-slot-migration-log-max-len
    cluster-slot-migration-write-pause-timeout cluster-slot-stats-enabled
    commandlog-large-reply-max-len commandlog-large-request-max-len commandlog-reply-larger-than
    commandlog-request-larger-than crash-log-enabled crash-memcheck-enabled disable-thp
    dual-channel-replication-enabled dynamic-hz enable-debug-command enable-module-command
    enable-protected-configs events-per-io-thread extended-redis-compatibility gopher-enabled
    hash-max-listpack-entries hash-max-listpack-value hash-max-ziplist-entries
    hash-max-ziplist-value hash-seed hide-user-data-from-log hz ignore-warnings import-mode
    io-threads-do-reads jemalloc-bg-thread key-load-delay key-memory-histograms
    latency-monitor-threshold latency-tracking latency-tracking-info-percentiles
    lazyfree-lazy-eviction lazyfree-lazy-expire lazyfree-lazy-server-del lazyfree-lazy-user-del
    lazyfree-lazy-user-flush lfu-decay-time lfu-log-factor list-compress-depth
    list-max-listpack-size list-max-ziplist-entries list-max-ziplist-size list-max-ziplist-value
    loading-process-events-interval-bytes loadmodule locale-collate log-format
    log-timestamp-format lookahead lua-replicate-commands lua-time-limit
    max-new-connections-per-cycle max-new-tls-connections-per-cycle maxmemory-clients
    maxmemory-eviction-tenacity mptcp no-appendfsync-on-rewrite notify-keyspace-events
    oom-score-adj oom-score-adj-values prefetch-batch-max-size proc-title-template
    propagation-error-behavior rdb-del-sync-files rdb-key-save-delay rdb-save-incremental-fsync
    rdb-version-check rdbchecksum rdbcompression rdma-bind rdma-completion-vector rdma-port
    rdma-rx-size rename-command repl-backlog-ttl repl-disable-tcp-nodelay repl-diskless-load
    repl-diskless-sync repl-diskless-sync-delay repl-diskless-sync-max-replicas repl-mptcp
    repl-rdb-channel replica-announced replica-full-sync-buffer-limit
    replica-ignore-disk-write-errors replica-ignore-maxmemory replica-lazy-flush
    replica-read-only replica-serve-stale-data sanitize-dump-payload sentinel server-cpulist
    server_cpulist set-proc-title shutdown-on-sigint shutdown-on-sigterm shutdown-timeout
    slave-ignore-maxmemory slave-lazy-flush slave-read-only slave-serve-stale-data
    slot-migration-max-failover-repl-bytes slowlog-entry-max-argc slowlog-entry-max-string-len
    socket-mark-id stream-idmp-duration stream-idmp-maxsize
    stream-node-max-bytes stream-node-max-entries syslog-enabled syslog-facility
    syslog-ident tls-auth-clients tls-auth-clients-user tls-auto-reload-interval tls-ca-cert-dir
    tls-ca-cert-file tls-cert-file tls-ciphers tls-ciphersuites tls-client-cert-file
    tls-client-key-file tls-client-key-file-pass tls-cluster tls-dh-params-file tls-key-file
    tls-key-file-pass tls-port tls-prefer-server-ciphers tls-protocols tls-replication
    tls-session-cache-size tls-session-cache-timeout tls-session-caching tracking-table-max-keys
    unixsocketgroup use-exit-on-panic user vset-force-single-threaded-execution watchdog-period
    zset-max-listpack-entries zset-max-listpack-value zset-max-ziplist-entries
    zset-max-ziplist-value
)";

struct Hazard {
  std::string_view name;
  const char* harmless_value;  // Null if there is none.
  const char* reason;
};

constexpr const char* kNoTls =
    "Cardis has no TLS, so this traffic would not be encrypted; put a TLS proxy in front instead";
constexpr const char* kNoUsers =
    "Cardis has no ACL users, so these rules would not be enforced; remove this line and use "
    "requirepass";

constexpr std::array<Hazard, 9> kHazards = {{
    {"tls-port", "0", kNoTls},
    {"tls-replication", "no", kNoTls},
    {"aclfile", "", kNoUsers},
    {"user", nullptr, kNoUsers},
    {"rename-command", nullptr, "Cardis cannot rename commands, so this one would stay available"},
    {"cluster-enabled", "no", "Cardis has no cluster mode; shard with a proxy or a client ring"},
    {"sentinel", nullptr, "Cardis is not a Sentinel; give this file to redis-sentinel"},
    {"notify-keyspace-events", "",
     "Cardis sends no keyspace events, so subscribers would miss them"},
    {"replica-serve-stale-data", "yes", "a Cardis replica serves reads while its link is down"},
}};

/// Redis's CONFIG REWRITE adds such a line to every file of a server that has no password.
bool is_unrestricted_default_user(Words rules) {
  std::erase(rules, "sanitize-payload");
  std::erase(rules, "&*");
  std::erase(rules, "alldbs");
  return rules == Words{"default", "on", "nopass", "~*", "+@all"};
}

}  // namespace

std::span<const std::string> foreign_options() {
  static const Words names = *split_words(kForeignNames);
  return names;
}

bool is_foreign_option(std::string_view name) {
  return std::binary_search(foreign_options().begin(), foreign_options().end(), name);
}

void check_safe_to_ignore(std::string_view name, const Words& values) {
  if (name == "user" && is_unrestricted_default_user(values)) return;
  if (name == "slave-serve-stale-data") name = "replica-serve-stale-data";
  for (const Hazard& hazard : kHazards) {
    if (hazard.name != name) continue;
    if (hazard.harmless_value == nullptr || to_lower(join(values)) != hazard.harmless_value) {
      throw InvalidInput(hazard.reason);
    }
  }
}

}  // namespace cardis::config
