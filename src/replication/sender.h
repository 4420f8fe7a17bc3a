#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "cardis/engine/instance.h"
#include "cardis/replication/node.h"
#include "replication/history.h"
#include "replication/own_types.h"
#include "replication/socket.h"

namespace cardis::replication {

/// What the senders of one server share.
struct Source {
  Source(engine::Instance& server, History& stream)
      : instance(server), history(stream), own_keys(server) {}

  engine::Instance& instance;
  History& history;
  OwnKeyFinder own_keys;
  mutable std::mutex syncs_mutex;
  SyncStatus syncs;
};

/// Writes a snapshot and the stream to one replica's socket. The client's connection goes on
/// reading from it, so acknowledgements arrive as ordinary commands. Thread-safe.
class Sender {
 public:
  /// Throws CommandError if the session's socket cannot be shared.
  Sender(Source& source, const engine::Session& session, Node::Request request,
         std::optional<Point> from);

  /// Returns once the replica is gone, and has then shut the socket down.
  void run();
  void stop() { stop_.request_stop(); }
  /// Stops, and forgets the session, which is about to end.
  void orphan();
  bool stopped() const { return stop_.stop_requested(); }

  void acknowledge(Offset offset);
  /// Keeps a waiting replica from timing out, and drops one that is silent or too far behind.
  void check_on_replica();
  /// Unset unless it is, or is becoming, a replica.
  std::optional<ReplicaStatus> status() const;
  /// The end of what has been written to the socket.
  Offset sent() const { return sent_; }

 private:
  bool resume();
  void send_snapshot();
  void announce_snapshot();
  void await_first_ack();
  [[noreturn]] void send_stream();
  void refuse(const Refusal& refusal);
  void drop(std::string_view reason);
  void set_state(ReplicaState state);
  void set_tap(std::optional<History::Tap> tap);
  void count(std::uint64_t SyncStatus::* counter);
  Millis timeout() const;

  Source& source_;
  const Introduction replica_;
  const std::string name_;
  const Node::Request request_;
  const std::optional<Point> from_;
  std::stop_source stop_;
  Socket socket_;
  Relaxed<Offset> sent_;

  mutable std::mutex mutex_;
  std::condition_variable_any acknowledged_;
  const engine::Session* session_;
  ReplicaStatus status_;
  bool has_acknowledged_ = false;
  Millis kept_alive_at_;
  /// Set and reset only for run(), which may therefore use it without the mutex.
  std::optional<History::Tap> tap_;
};

}  // namespace cardis::replication
