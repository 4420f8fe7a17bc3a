#include "dashboard/metrics.h"

#include <algorithm>
#include <array>
#include <format>

#include "cardis/base/error.h"
#include "dashboard/keys.h"
#include "dashboard/timeline.h"

namespace cardis::dashboard {
namespace {

constexpr std::size_t kMostMeteredKeys = 100;

/// A metric that comes from INFO. Names that end in "_total" are counters, and the others gauges.
struct Metric {
  std::string_view name;
  std::string_view field;
  std::string_view help;
  /// For a field that is a word: the word that stands for 1.
  std::string_view true_word;
};

constexpr auto kMetrics = std::to_array<Metric>({
    {"uptime_seconds", "uptime_in_seconds", "Time since the server started."},
    {"loading", "loading", "Whether the server is still loading its data."},
    {"connected_clients", "connected_clients", "Open client connections."},
    {"connections_received_total", "total_connections_received", "Connections accepted."},
    {"connections_rejected_total", "rejected_connections", "Connections refused."},
    {"commands_processed_total", "total_commands_processed", "Commands run."},
    {"error_replies_total", "total_error_replies", "Error replies sent."},
    {"network_received_bytes_total", "total_net_input_bytes", "Bytes read from clients."},
    {"network_sent_bytes_total", "total_net_output_bytes", "Bytes written to clients."},
    {"memory_used_bytes", "used_memory", "Memory in use."},
    {"memory_resident_bytes", "used_memory_rss", "Resident size of the process."},
    {"memory_limit_bytes", "maxmemory", "The maxmemory setting; 0 is no limit."},
    {"expired_keys_total", "expired_keys", "Keys removed by their TTL."},
    {"evicted_keys_total", "evicted_keys", "Keys removed to stay under maxmemory."},
    {"log_enabled", "aof_enabled", "Whether the write log is on."},
    {"log_healthy", "aof_last_write_status", "Whether the write log takes writes.", "ok"},
    {"log_size_bytes", "aof_current_size", "Size of the write log."},
    {"snapshot_healthy", "rdb_last_bgsave_status", "Whether the last snapshot succeeded.", "ok"},
    {"snapshot_timestamp_seconds", "rdb_last_save_time", "Time of the last snapshot or start."},
    {"changes_since_snapshot", "rdb_changes_since_last_save", "Changes since that time."},
    {"is_replica", "role", "Whether the server follows a primary.", "slave"},
    {"primary_link_up", "master_link_status", "Whether a replica is linked to its primary.", "up"},
    {"connected_replicas", "connected_slaves", "Replicas that follow this server."},
    {"replication_offset_bytes", "master_repl_offset", "Position in the replication stream."},
});

std::string metric_heading(std::string_view name, std::string_view help) {
  return std::format("# HELP cardis_{0} {1}\n# TYPE cardis_{0} {2}\n", name, help,
                     name.ends_with("_total") ? "counter" : "gauge");
}

/// For fields such as "db0:keys=7,expires=1": a sample for each that has `prefix`, labelled with
/// the rest of its name, whose value is the first of its list.
std::string labelled_samples(const InfoFields& info, std::string_view name, std::string_view label,
                             std::string_view prefix) {
  std::string text;
  for (auto field = info.lower_bound(prefix); field != info.end(); ++field) {
    const auto& [field_name, list] = *field;
    if (!field_name.starts_with(prefix)) break;
    const std::string_view first = std::string_view(list).substr(0, list.find(','));
    text += std::format("cardis_{}{{{}=\"{}\"}} {}\n", name, label,
                        field_name.substr(prefix.size()), first.substr(first.find('=') + 1));
  }
  return text;
}

/// Labels must be UTF-8 and key names need not be, so a name is written as it is in a URL. That
/// also leaves no quote, backslash or line break to escape.
std::string visitor_samples(Observer& observer, std::string_view key) {
  std::string text;
  const auto add = [&](std::string_view window, std::int64_t count) {
    text += std::format("cardis_visitors{{key=\"{}\",window=\"{}\"}} {}\n", percent_encode(key),
                        window, count);
  };
  const KeyKind kind = kind_of(observer, key);
  if (kind == KeyKind::kSketch) {
    const resp::Reply count = observer.attempt({"PFCOUNT", key});
    if (!count.is_error()) add("all", count.integer);
  } else if (kind == KeyKind::kCounter) {
    const Timeline timeline(observer, key);
    const Date today = timeline.today();
    for (const Window& window : kWindows) {
      const std::optional<Estimate> visitors = timeline.count({today - window.days + 1, today});
      if (visitors) add(std::format("{}d", window.days), visitors->count);
    }
  }
  return text;
}

}  // namespace

InfoFields read_info(Observer& observer, std::string_view section) {
  InfoFields fields;
  for (std::string_view rest = observer.call({"INFO", section}).text; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find("\r\n"));
    rest.remove_prefix(std::min(line.size() + 2, rest.size()));
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos) continue;
    fields.emplace(line.substr(0, colon), line.substr(colon + 1));
  }
  return fields;
}

std::string metrics_text(Observer& observer, const Query& query) {
  const std::vector<std::string_view> keys = query.all("key");
  if (keys.size() > kMostMeteredKeys) {
    throw InvalidInput(std::format("one request may name up to {} keys", kMostMeteredKeys));
  }
  const InfoFields info = read_info(observer, "all");
  std::string text;
  for (const Metric& metric : kMetrics) {
    const auto field = info.find(metric.field);
    if (field == info.end()) continue;
    std::string_view value = field->second;
    if (!metric.true_word.empty()) value = value == metric.true_word ? "1" : "0";
    text += metric_heading(metric.name, metric.help);
    text += std::format("cardis_{} {}\n", metric.name, value);
  }
  text += metric_heading("keys", "Keys in each database that has any.");
  text += labelled_samples(info, "keys", "db", "db");
  text += metric_heading("command_calls_total", "Calls of each command.");
  text += labelled_samples(info, "command_calls_total", "command", "cmdstat_");
  text += metric_heading("visitors", "Distinct visitors in the days up to and including today.");
  if (info.at("loading") == "1") return text;
  for (const std::string_view key : keys) text += visitor_samples(observer, key);
  return text;
}

}  // namespace cardis::dashboard
