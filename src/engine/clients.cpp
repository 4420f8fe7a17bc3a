#include "cardis/engine/clients.h"

namespace cardis::engine {

bool Clients::add(Session& session, std::size_t limit) {
  const std::lock_guard lock(mutex_);
  if (sessions_.size() >= limit) return false;
  session.id = ++last_id_;
  sessions_.emplace(session.id, &session);
  return true;
}

void Clients::remove(const Session& session) {
  const std::lock_guard lock(mutex_);
  sessions_.erase(session.id);
}

std::size_t Clients::size() const {
  const std::lock_guard lock(mutex_);
  return sessions_.size();
}

void Clients::for_each(FunctionRef<void(const Session&)> visit) const {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, session] : sessions_) visit(*session);
}

}  // namespace cardis::engine
