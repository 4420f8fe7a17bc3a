#include "cardis/engine/admission.h"

#include <expected>
#include <format>

namespace cardis::engine {

Admission::Verdict Admission::to_restricted_session(const Session& session,
                                                    const Command& command) {
  seen_loaded_ = !workspace_.instance.loading;
  // This comes before NOAUTH, so that a probe without the password can tell that it is too early.
  if (!seen_loaded_ && session.origin != Origin::kReplay && !command.has(kWhileLoading)) {
    return std::unexpected("LOADING Redis is loading the dataset in memory");
  }
  if (!session.authenticated && !workspace_.settings->requirepass.empty() &&
      !command.has(kNoAuth)) {
    return std::unexpected("NOAUTH Authentication required.");
  }
  if (session.is_listening() && !command.has(kWhileListening)) {
    return std::unexpected(
        std::format("ERR Can't execute '{}': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT "
                    "/ RESET are allowed in this context",
                    command.name));
  }
  return {};
}

Admission::Verdict Admission::to_queue(const Session& session, const Command& command,
                                       std::size_t bytes) {
  if (command.has(kNoMulti)) return std::unexpected("ERR Command not allowed inside a transaction");
  if (session.origin == Origin::kReplay) return {};
  const config::Settings& settings = *workspace_.settings;
  if (std::cmp_greater_equal(session.queue.size(), settings.multi_max_commands) ||
      session.queue.bytes() + bytes > settings.client_query_buffer_limit) {
    return std::unexpected(
        "ERR transaction exceeds multi-max-commands or client-query-buffer-limit");
  }
  if (command.has(kDenyOom) && !memory_has_room(bytes)) return out_of_memory();
  if (command.has(kWrite) && !may_write(session)) return refuse_write(session);
  return {};
}

Admission::Verdict Admission::without_writing(const Session& session, Flags flags) {
  if ((flags & kWrite) != 0) {
    if (may_write(session) && workspace_.log_was_busy()) throw store::Busy();
    return refuse_write(session);
  }
  const journal::Journal& journal = workspace_.instance.journal;
  // The reply could not leave until the disk recovers, so say that now.
  if (journal.stuck() && workspace_.txn.locks().observed() > journal.committed()) {
    return std::unexpected(journal.refusal());
  }
  workspace_.txn.forbid_changes();
  return {};
}

Admission::Verdict Admission::out_of_memory() {
  return std::unexpected("OOM command not allowed when used memory > 'maxmemory'.");
}

bool Admission::make_room(std::size_t bytes) {
  if (bytes > workspace_.settings->maxmemory) return false;  // not even evicting all would do
  if (!workspace_.txn.memory_exceeds(workspace_.settings->maxmemory)) return true;
  workspace_.txn.release();
  const bool has_room = room_maker_ != nullptr && room_maker_->make_room(bytes);
  workspace_.tell_time();
  return has_room;
}

Admission::Verdict Admission::refuse_write(const Session& session) const {
  if (session.origin != Origin::kClient || workspace_.instance.is_replica) {
    return std::unexpected("READONLY You can't write against a read only replica.");
  }
  if (lacks_replicas()) return std::unexpected("NOREPLICAS Not enough good replicas to write.");
  return std::unexpected(workspace_.instance.journal.refusal());
}

}  // namespace cardis::engine
