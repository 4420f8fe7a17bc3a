#include "cardis/engine/suspension.h"

#include <utility>

#include "cardis/engine/session.h"

namespace cardis::engine {

void Ticket::resume(Task answer) const {
  if (!spent_.request_stop()) return;
  mailbox_([spent = cancellation(), answer = std::move(answer)](Session& session) mutable {
    // A later command of the same EXEC may have suspended the session anew.
    if (!session.suspension || session.suspension->ticket().cancellation() != spent) return;
    session.suspension.reset();
    if (session.state != SessionState::kSuspended) return;
    session.state = SessionState::kRunning;
    const std::size_t reply_start = session.reply.buffer().size();
    answer(session);
    session.apply_reply_mode(reply_start);
  });
}

void Suspension::time_out() {
  if (auto timeout = std::exchange(timeout_, std::nullopt)) {
    ticket_.resume(std::move(timeout->answer));
  }
}

}  // namespace cardis::engine
