#include "commands/host.h"
#include "commands/info/info.h"

namespace cardis::commands::info {

void write_persistence(Call& call, InfoWriter& out) {
  using persistence::Persistence;
  const Host& host = host_of(call);
  const bool loading = host.loading;
  out.field("loading", loading);
  if (loading) out.field("loading_start_time", host.started_at / 1000);
  const Persistence* persistence = host.persistence;
  if (!loading && persistence == nullptr) return;
  // Monitors expect every field from the start, when no job has run or is waiting to.
  const Persistence::Status status =
      loading ? Persistence::Status{.saves = {.last_success = host.started_at}, .logging = true}
              : persistence->status();
  const auto seconds = [](Millis duration) { return duration < 0 ? -1 : duration / 1000; };
  const auto seconds_running = [&](const Persistence::JobRecord& record) {
    return record.running_since < 0
               ? -1
               : seconds(call.instance.clock.monotonic() - record.running_since);
  };
  const auto outcome = [&](const std::string& name, const std::string& failure) {
    out.field(name + "_status", failure.empty() ? "ok" : "err");
    if (!failure.empty()) out.field(name + "_error", failure);
  };

  const Persistence::JobRecord& saves = status.saves;
  out.field("rdb_changes_since_last_save", status.unsaved_changes);
  out.field("rdb_bgsave_in_progress", saves.pending > 0);
  out.field("rdb_last_save_time", seconds(saves.last_success));
  outcome("rdb_last_bgsave", saves.failure);
  out.field("rdb_last_bgsave_time_sec", seconds(saves.last_duration));
  out.field("rdb_current_bgsave_time_sec", seconds_running(saves));
  out.field("rdb_saves", saves.successes);

  // Whoever turns the log on polls these until both are 0, so one is 1 until the log is complete.
  const Persistence::JobRecord& rewrites = status.rewrites;
  const bool incomplete = call.settings.appendonly && !status.logging;
  const bool rewriting = rewrites.pending > 0 || (incomplete && rewrites.failure.empty());
  out.field("aof_enabled", call.settings.appendonly);
  out.field("aof_rewrite_in_progress", rewriting);
  out.field("aof_rewrite_scheduled", incomplete && !rewriting);
  out.field("aof_last_rewrite_time_sec", seconds(rewrites.last_duration));
  out.field("aof_current_rewrite_time_sec", seconds_running(rewrites));
  outcome("aof_last_bgrewrite", rewrites.failure);
  out.field("aof_rewrites", rewrites.successes);
  out.field("aof_rewrites_consecutive_failures", rewrites.consecutive_failures);
  outcome("aof_last_write", call.instance.journal.failure());
  if (!call.settings.appendonly) return;
  out.field("aof_current_size", status.log_size);
  out.field("aof_base_size", status.log_base_size);
}

}  // namespace cardis::commands::info
