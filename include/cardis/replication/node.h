#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "cardis/engine/instance.h"
#include "cardis/persistence/persistence.h"
#include "cardis/replication/status.h"

/// Redis's replication protocol, on both sides.
///
/// A server has one History, the stream of writes that led to its data. On a primary the journal
/// feeds it; on a replica the Follower's Link does, with the primary's bytes unchanged, so offsets
/// agree along a chain. Each of the server's own Replicas has a Sender that reads from it.
namespace cardis::replication {

/// What a would-be replica has said about itself with REPLCONF.
struct Introduction {
  std::string ip;
  std::uint16_t port = 0;
  /// It takes a snapshot that ends with a mark, and so need not be told the length first.
  bool takes_end_mark = false;
  /// It takes a new id with +CONTINUE.
  bool takes_new_id = false;
  /// It has Cardis's own types and commands.
  bool is_cardis = false;
  /// It wants a snapshot and no stream.
  bool snapshot_only = false;
};

/// A SYNC or a PSYNC.
struct SyncRequest {
  Introduction replica;
  /// Only a replica that uses PSYNC is told offsets, and acknowledges them.
  bool is_psync = false;
  /// Where it would like to resume.
  std::optional<Point> from;
};

/// One server's part in replication. Thread-safe, and no method but flush() waits, so commands may
/// call them under their locks.
class Node {
 public:
  /// Follows `replicaof` if that is set. The instance must not be serving yet.
  Node(engine::Instance& instance, persistence::Persistence& persistence);
  Node(const Node&) = delete;
  ~Node();

  /// Becomes a replica of `primary`, or a primary if there is none, and then calls `done` on
  /// another thread.
  void follow(const std::optional<config::Endpoint>& primary, std::function<void()> done);
  /// Whether it has a link to `primary`, or is trying for one.
  bool is_following(const std::optional<config::Endpoint>& primary) const;

  /// Ends the session, and passes its connection to a thread that feeds a replica. Throws
  /// CommandError if there are too many.
  void serve(engine::Session& session, SyncRequest request);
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
