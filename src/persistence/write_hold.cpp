#include "cardis/persistence/write_hold.h"

#include <format>
#include <utility>

namespace cardis::persistence {

WriteHold::WriteHold(engine::Instance& instance)
    : instance_(instance),
      subscription_(instance.config.add_listener([this](const auto&, const auto&) {
        const std::lock_guard lock(mutex_);
        apply();
      })) {}

void WriteHold::set(Reasons reasons) {
  const std::lock_guard lock(mutex_);
  reasons_ = std::move(reasons);
  apply();
}

bool WriteHold::awaits_save() const {
  const std::lock_guard lock(mutex_);
  return save_failure_counts();
}

bool WriteHold::save_failure_counts() const {
  const auto settings = instance_.config.current();
  return !reasons_.save_failure.empty() && settings->stop_writes_on_bgsave_error &&
         !settings->save.empty();
}

std::string WriteHold::refusal() const {
  if (reasons_.stopping) return "ERR the server is shutting down";
  if (reasons_.replacement_unlogged) return "LOADING the data from the primary is not yet on disk";
  if (!save_failure_counts()) return {};
  // Client libraries know this error by its first words.
  return std::format(
      "MISCONF Redis is configured to save RDB snapshots, but it's currently unable to persist to "
      "disk. Writes are refused until a save succeeds (stop-writes-on-bgsave-error option). The "
      "last one failed: {}",
      reasons_.save_failure);
}

void WriteHold::apply() {
  // The journal may be waiting for the disk, so it is told only of changes.
  if (std::string error = refusal(); error != applied_) {
    applied_ = error;
    instance_.journal.hold_writes(std::move(error));
  }
}

}  // namespace cardis::persistence
