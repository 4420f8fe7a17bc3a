#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "cardis/engine/instance.h"
#include "cardis/replication/peer.h"
#include "cardis/replication/status.h"

/// Redis's replication protocol, on both sides.
///
/// A server has one History, the stream of writes that led to its data. On a primary the journal
/// feeds it; on a replica the Follower's Link does, with the primary's bytes unchanged, so offsets
/// agree along a chain. Each of the server's own Replicas has a Sender that reads from it.
namespace cardis::replication {

/// The session's replication state, made on first use.
Peer& peer_of(engine::Session& session);

/// One server's part in replication. Thread-safe, and no method but flush() waits, so commands may
/// call them under their locks.
class Node {
 public:
  /// Sets Instance::replication, and follows `replicaof` if that is set. The instance must have its
  /// Persistence, and must not be serving yet.
  explicit Node(engine::Instance& instance);
  Node(const Node&) = delete;
  ~Node();

  /// Becomes a replica of `primary`, or a primary if there is none, and then calls `done` on
  /// another thread. Returns false, doing nothing, if it is following that primary already.
  bool follow(const std::optional<config::Endpoint>& primary, std::function<void()> done);

  enum class Request : std::uint8_t { kSync, kPsync };
  /// Turns a client into a replica, which resumes `from` a point if it can. From here on all that
  /// its socket gets is written by a thread of its own.
  void serve(engine::Session& session, Request request, const std::optional<Point>& from);
  /// Notes how far the session's replica has got, if it is one.
  void acknowledge(const engine::Session& session, Offset offset);

  /// Answers WAIT, suspending the session if need be. With no `timeout` it waits for ever.
  void wait(engine::Session& session, std::int64_t replicas, std::optional<Millis> timeout);
  /// On a primary, sends a command that is not in the log to the replicas, after the session's
  /// writes.
  void propagate(const engine::Session& session, resp::Args command);
  /// Gives the replicas some seconds to be sent the last writes, before a shutdown.
  void flush();

  Status status() const;

 private:
  struct Parts;

  engine::Instance& instance_;
  std::unique_ptr<Parts> parts_;
};

}  // namespace cardis::replication
