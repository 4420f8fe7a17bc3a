#include "commands/info/info.h"

#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <format>
#include <fstream>

#include "cardis/config/command_line.h"
#include "cardis/engine/instance.h"
#include "commands/connection/identity.h"

namespace cardis::commands {

void InfoWriter::section(std::string_view title) {
  text_ += std::format("{}# {}\r\n", text_.empty() ? "" : "\r\n", title);
}

void InfoWriter::line(std::string_view name, std::string value) {
  std::ranges::replace_if(value, [](char c) { return c == '\r' || c == '\n'; }, ' ');
  text_ += std::format("{}:{}\r\n", name, value);
}

namespace info {
namespace {

std::string two_decimals(double value) { return std::format("{:.2f}", value); }

double ratio(std::uint64_t part, std::uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

/// Writes `name` and, as in "1.50M", `name_human`.
void write_bytes(InfoWriter& out, const std::string& name, std::size_t bytes) {
  std::string human = std::format("{}B", bytes);
  std::size_t unit = 1;
  for (const char letter : std::string_view("KMGTP")) {
    unit *= 1024;
    if (bytes >= unit) human = two_decimals(ratio(bytes, unit)) + letter;
  }
  out.field(name, bytes);
  out.field(name + "_human", human);
}

std::size_t page_size() { return static_cast<std::size_t>(::sysconf(_SC_PAGESIZE)); }

std::size_t resident_bytes() {
  std::size_t mapped_pages = 0;
  std::size_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * page_size();
}

void write_server(Call& call, InfoWriter& out) {
  const Instance& instance = call.instance;
  const std::int64_t uptime = std::max<Millis>(call.txn.now() - instance.started_at, 0) / 1000;
  utsname system{};
  ::uname(&system);
  out.field("redis_version", kRedisVersion);
  out.field("server_name", "cardis");
  out.field("cardis_version", config::product_version());
  out.field("redis_mode", "standalone");
  out.field("os", std::format("{} {} {}", system.sysname, system.release, system.machine));
  out.field("arch_bits", 8 * sizeof(void*));
  out.field("process_id", ::getpid());
  out.field("run_id", instance.run_id);
  out.field("tcp_port", call.settings.port);
  out.field("server_time_usec", instance.clock.now_micros());
  out.field("uptime_in_seconds", uptime);
  out.field("uptime_in_days", uptime / 86'400);
  out.field("config_file", instance.config.file());
}

void write_clients(Call& call, InfoWriter& out) {
  std::size_t connected = 0;
  std::size_t blocked = 0;
  std::size_t subscribers = 0;
  std::size_t watching = 0;
  std::size_t largest_input = 0;
  std::size_t largest_output = 0;
  call.session.publish_status();
  call.instance.clients.for_each([&](const Session& session) {
    const Session::Status& status = session.status;
    if (status.kind == ClientKind::kReplica) return;
    ++connected;
    if (status.suspended) ++blocked;
    if (status.kind == ClientKind::kSubscriber) ++subscribers;
    if (status.watched_keys > 0) ++watching;
    largest_input = std::max(largest_input, status.input_bytes.get());
    largest_output = std::max(largest_output, status.output_bytes.get());
  });
  out.field("connected_clients", connected);
  out.field("maxclients", call.settings.maxclients);
  out.field("client_recent_max_input_buffer", largest_input);
  out.field("client_recent_max_output_buffer", largest_output);
  out.field("blocked_clients", blocked);
  out.field("pubsub_clients", subscribers);
  out.field("watching_clients", watching);
}

void write_memory(Call& call, InfoWriter& out) {
  const Instance& instance = call.instance;
  const std::size_t used = instance.used_memory();
  const std::size_t resident = resident_bytes();
  constexpr std::array<std::string_view, 1> kPolicy = {"maxmemory-policy"};
  write_bytes(out, "used_memory", used);
  write_bytes(out, "used_memory_rss", resident);
  write_bytes(out, "used_memory_peak", std::max(used, instance.sampler.figures().peak_memory));
  out.field("used_memory_dataset", instance.keyspace.memory_usage());
  write_bytes(out, "total_system_memory",
              static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES)) * page_size());
  write_bytes(out, "maxmemory", call.settings.maxmemory);
  out.field("maxmemory_policy", instance.config.get(kPolicy).front().value);
  out.field("mem_fragmentation_ratio", two_decimals(ratio(resident, used)));
  out.field("mem_fragmentation_bytes", static_cast<std::int64_t>(resident - used));
  out.field("mem_not_counted_for_evict", Buffer::total_capacity());
}

void write_stats(Call& call, InfoWriter& out) {
  statistics::Tally totals = call.instance.stats.totals();
  const auto total = [&](std::string_view name, Stat stat) { out.field(name, totals[stat].get()); };
  const statistics::Sampler::Figures rates = call.instance.sampler.figures();
  total("total_connections_received", Stat::kConnectionsReceived);
  out.field("total_commands_processed", call.instance.stats.total_commands());
  out.field("instantaneous_ops_per_sec", static_cast<std::uint64_t>(rates.commands));
  total("total_net_input_bytes", Stat::kInputBytes);
  total("total_net_output_bytes", Stat::kOutputBytes);
  out.field("instantaneous_input_kbps", two_decimals(rates.input_bytes / 1024));
  out.field("instantaneous_output_kbps", two_decimals(rates.output_bytes / 1024));
  total("rejected_connections", Stat::kConnectionsRejected);
  total("expired_keys", Stat::kExpiredKeys);
  total("evicted_keys", Stat::kEvictedKeys);
  total("keyspace_hits", Stat::kKeyspaceHits);
  total("keyspace_misses", Stat::kKeyspaceMisses);
  out.field("pubsub_channels", call.instance.channels.size());
  write_sync_stats(call, out);
  total("total_error_replies", Stat::kErrorReplies);
  total("client_query_buffer_limit_disconnections", Stat::kInputLimitDisconnections);
  total("client_output_buffer_limit_disconnections", Stat::kOutputLimitDisconnections);
}

void write_cpu(Call&, InfoWriter& out) {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  const auto seconds = [](timeval time) {
    return std::format("{}.{:06}", time.tv_sec, time.tv_usec);
  };
  out.field("used_cpu_sys", seconds(usage.ru_stime));
  out.field("used_cpu_user", seconds(usage.ru_utime));
}

void write_commandstats(Call& call, InfoWriter& out) {
  statistics::Tally totals = call.instance.stats.totals();
  for (const Command& row : call.instance.commands.rows()) {
    const std::uint64_t calls = totals[row.id, CommandStat::kCalls];
    const std::uint64_t rejected = totals[row.id, CommandStat::kRejected];
    const std::uint64_t nanoseconds = totals[row.id, CommandStat::kNanoseconds];
    if (calls == 0 && rejected == 0) continue;
    out.field(std::format("cmdstat_{}", row.name),
              std::format("calls={},usec={},usec_per_call={:.2f},rejected_calls={},failed_calls={}",
                          calls, nanoseconds / 1000, ratio(nanoseconds, calls) / 1000, rejected,
                          totals[row.id, CommandStat::kFailed].get()));
  }
}

void write_errorstats(Call& call, InfoWriter& out) {
  for (const auto& [code, count] : call.instance.stats.errors()) {
    out.field("errorstat_" + code, std::format("count={}", count));
  }
}

void write_cluster(Call&, InfoWriter& out) { out.field("cluster_enabled", false); }

void write_keyspace(Call& call, InfoWriter& out) {
  const store::Keyspace& keyspace = call.instance.keyspace;
  for (int db = 0; db < keyspace.database_count(); ++db) {
    const auto [keys, with_deadline] = keyspace.count(db);
    if (keys == 0) continue;
    // Parsers expect avg_ttl. Redis too reports 0 when it has no estimate.
    out.field(std::format("db{}", db),
              std::format("keys={},expires={},avg_ttl=0", keys, with_deadline));
  }
}

struct Section {
  std::string_view title;
  void (*write)(Call&, InfoWriter&);
  bool by_default = true;
};

constexpr Section kSections[] = {
    {"Server", write_server},
    {"Clients", write_clients},
    {"Memory", write_memory},
    {"Persistence", write_persistence},
    {"Stats", write_stats},
    {"Replication", write_replication},
    {"CPU", write_cpu},
    {"Commandstats", write_commandstats, false},
    {"Errorstats", write_errorstats},
    {"Cluster", write_cluster},
    {"Keyspace", write_keyspace},
};

void report(Call& call) {
  const Args names = call.args.take_rest();
  const auto asks_for = [&](std::string_view wanted) {
    return std::ranges::any_of(
        names, [&](std::string_view name) { return equals_ignoring_case(name, wanted); });
  };
  const bool all = asks_for("all") || asks_for("everything");
  const bool defaults = names.empty() || asks_for("default");

  InfoWriter out;
  for (const Section& section : kSections) {
    if (!all && !(defaults && section.by_default) && !asks_for(section.title)) continue;
    out.section(section.title);
    section.write(call, out);
  }
  call.reply.verbatim(out.text());
}

constexpr Command kRows[] = {
    {"info", -1, kWhileLoading, kNoKeys, report, "[section [section ...]]",
     "Reports the server's state and counters. The section `all` adds Commandstats."},
};

}  // namespace

Family family() { return {"server", kRows}; }

}  // namespace info
}  // namespace cardis::commands
