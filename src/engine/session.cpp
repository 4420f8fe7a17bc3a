#include "cardis/engine/session.h"

namespace cardis::engine {

void Session::publish_status() {
  status.db = db;
  status.protocol = reply.protocol();
  status.suspended = state == SessionState::kSuspended;
  status.queued_commands = queue.is_open() ? static_cast<std::int64_t>(queue.size()) : -1;
  status.queued_bytes = queue.bytes();
  status.watched_keys = watcher.watches().size();
  status.output_bytes = reply.buffer().size();
}

}  // namespace cardis::engine
