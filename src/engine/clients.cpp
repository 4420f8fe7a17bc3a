#include "cardis/engine/clients.h"

namespace cardis::engine {

bool Clients::add(Session& session, std::size_t limit) {
  const std::lock_guard lock(mutex_);
  if (sessions_.size() >= limit) return false;
  if (session.id == 0) session.id = ++last_id_;
  sessions_.emplace(session.id, &session);
  return true;
}

void Clients::remove(const Session& session) {
  const std::lock_guard lock(mutex_);
  const auto found = sessions_.find(session.id);
  if (found != sessions_.end() && found->second == &session) sessions_.erase(found);
}

std::size_t Clients::size() const {
  const std::lock_guard lock(mutex_);
  return sessions_.size();
}

void Clients::for_each(FunctionRef<void(const Session&)> visit) const {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, session] : sessions_) visit(*session);
}

Listing::Listing(Clients& clients, ClientKind kind, std::stop_source stop) : clients_(clients) {
  session.status.kind = kind;
  session.mailbox = [stop = std::move(stop)](Task task) mutable {
    Session stand_in;
    task(stand_in);
    if (stand_in.state == SessionState::kKilled) stop.request_stop();
  };
}

}  // namespace cardis::engine
