#include "cardis/engine/session.h"

#include "cardis/engine/channels/channels.h"

namespace cardis::engine {

void Session::publish_status() {
  if (subscriber || status.kind == ClientKind::kSubscriber) [[unlikely]] {
    status.kind = subscriber ? ClientKind::kSubscriber : ClientKind::kNormal;
    status.subscriptions = subscriber ? subscriber->names().size() : 0;
  }
  status.db = db;
  status.protocol = reply.protocol();
  status.suspended = state == SessionState::kSuspended;
  status.queued_commands = queue.is_open() ? static_cast<std::int64_t>(queue.size()) : -1;
  status.queued_bytes = queue.bytes();
  status.watched_keys = watcher.watches().size();
  status.output_bytes = reply.buffer().size();
}

void Session::apply_reply_mode(std::size_t reply_start) {
  if (reply_mode == ReplyMode::kOn || state == SessionState::kSuspended) return;
  reply.take_back(reply_start);
  if (reply_mode == ReplyMode::kSkipThis) reply_mode = ReplyMode::kOn;
}

Ticket Session::suspend(Awaited awaited, std::optional<Timeout> timeout) {
  if (state == SessionState::kRunning) state = SessionState::kSuspended;
  return suspension.emplace(mailbox, awaited, std::move(timeout)).ticket();
}

void Session::discard_transaction(store::Transaction& txn) {
  txn.unwatch(watcher);  // first, since it may have to be tried again
  queue.close();
}

}  // namespace cardis::engine
