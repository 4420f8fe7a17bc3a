#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>

#include "cardis/base/function_ref.h"
#include "cardis/engine/session.h"

namespace cardis::engine {

/// The connected clients of all threads. Thread-safe.
class Clients {
 public:
  /// Gives the session an id, unless it has one. Returns false, adding nothing, if there are
  /// `limit` already.
  bool add(Session& session, std::size_t limit);
  void remove(const Session& session);

  std::size_t size() const;
  /// Visits sessions in order of id. Use only the fields that other threads may.
  void for_each(FunctionRef<void(const Session&)> visit) const;

 private:
  mutable std::mutex mutex_;
  std::map<std::uint64_t, const Session*> sessions_;
  std::uint64_t last_id_ = 0;
};

/// Stands in CLIENT LIST for a connection that has a thread of its own instead of a session. Fill
/// in `session` before show(). CLIENT KILL requests `stop`.
class Listing {
 public:
  Listing(Clients& clients, ClientKind kind, std::stop_source stop);
  Listing(const Listing&) = delete;
  ~Listing() { hide(); }

  void show() { clients_.add(session, SIZE_MAX); }
  void hide() { clients_.remove(session); }

  Session session;

 private:
  Clients& clients_;
};

}  // namespace cardis::engine
