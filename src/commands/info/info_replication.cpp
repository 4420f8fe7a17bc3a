#include <algorithm>
#include <array>
#include <format>

#include "commands/host.h"
#include "commands/info/info.h"

namespace cardis::commands::info {
namespace {

using replication::LinkState;

Millis seconds_since(const Call& call, Millis time) {
  return std::max<Millis>(call.instance.clock.monotonic() - time, 0) / 1000;
}

void write_link(Call& call, InfoWriter& out, const replication::LinkStatus& link,
                replication::Offset offset) {
  const bool up = link.state == LinkState::kConnected;
  const bool stopped = link.state == LinkState::kStopped;
  out.field("master_host", link.primary.host);
  out.field("master_port", link.primary.port);
  out.field("master_link_status", up ? "up" : "down");
  out.field("master_last_io_seconds_ago", up ? seconds_since(call, link.heard_at) : -1);
  out.field("master_sync_in_progress", link.state == LinkState::kSyncing);
  out.field("slave_repl_offset", offset);
  if (!up) {
    out.field("master_link_down_since_seconds",
              link.down_since ? seconds_since(call, *link.down_since) : -1);
  }
  out.field("master_link_stopped", stopped);
  if (!link.error.empty()) out.field("master_link_error", link.error);
  out.field("replica_skipped_keys", link.skipped_keys);
  out.field("replica_skipped_commands", link.skipped_commands);
  // Sentinel must not promote a replica that lacks data. The counts are known only once the link
  // has been up: a restart or a REPLICAOF clears them.
  const bool uncounted = call.settings.skip_unsupported_types && !up && !link.down_since;
  const bool lacks_data = stopped || uncounted || link.skipped_keys + link.skipped_commands > 0;
  out.field("slave_priority", lacks_data ? 0 : call.settings.replica_priority);
  out.field("slave_read_only", true);
  out.field("replica_announced", true);
}

void write_replicas(Call& call, InfoWriter& out, const replication::Status& status) {
  constexpr std::array<std::string_view, 3> kStates = {"wait_bgsave", "send_bulk", "online"};
  out.field("connected_slaves", status.replicas.size());
  if (call.settings.min_replicas_to_write > 0) {
    out.field("min_slaves_good_slaves", call.instance.good_replicas.load());
  }
  for (std::size_t i = 0; i < status.replicas.size(); ++i) {
    const replication::ReplicaStatus& replica = status.replicas[i];
    out.field(std::format("slave{}", i),
              std::format("ip={},port={},state={},offset={},lag={}", replica.ip, replica.port,
                          kStates.at(static_cast<std::size_t>(replica.state)), replica.acknowledged,
                          seconds_since(call, replica.acknowledged_at)));
  }
  if (!status.syncs.refusal.empty()) out.field("last_replica_refusal", status.syncs.refusal);
}

}  // namespace

void write_replication(Call& call, InfoWriter& out) {
  const replication::Status status = host_of(call).replication_status();
  const auto& [end, fork, backlog_start] = status.history;
  out.field("role", status.link ? "slave" : "master");
  if (status.link) write_link(call, out, *status.link, end.offset);
  write_replicas(call, out, status);
  out.field("master_failover_state", "no-failover");
  out.field("master_replid", end.id);
  out.field("master_replid2", fork ? fork->id : std::string(end.id.size(), '0'));
  out.field("master_repl_offset", end.offset);
  out.field("second_repl_offset", fork ? fork->offset + 1 : -1);
  out.field("repl_backlog_active", backlog_start.has_value());
  out.field("repl_backlog_size", call.settings.repl_backlog_size);
  out.field("repl_backlog_first_byte_offset", backlog_start.value_or(-1) + 1);
  out.field("repl_backlog_histlen", end.offset - backlog_start.value_or(end.offset));
}

void write_sync_stats(Call& call, InfoWriter& out) {
  const replication::SyncStatus syncs = host_of(call).replication_status().syncs;
  out.field("sync_full", syncs.full);
  out.field("sync_partial_ok", syncs.resumed);
  out.field("sync_partial_err", syncs.not_resumed);
}

}  // namespace cardis::commands::info
