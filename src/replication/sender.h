#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "cardis/engine/instance.h"
#include "cardis/replication/node.h"
#include "replication/history.h"
#include "replication/own_types.h"
#include "replication/replica_connection.h"

namespace cardis::replication {

/// What the senders of one server share.
struct Source {
  engine::Instance& instance;
  persistence::Persistence& persistence;
  History& history;
  /// Called on a sender's thread when its replica has acknowledged something.
  std::function<void()> on_acknowledgement;

  OwnKeyFinder own_keys{instance};
  mutable std::mutex syncs_mutex;
  SyncStatus syncs;
};

/// Feeds one replica a snapshot and the stream, over a connection that it has taken over from a
/// client's session. One thread calls run(), and any may call the rest.
class Sender {
 public:
  Sender(Source& source, SyncRequest request, const engine::Session& ended, net::Stream stream,
         Buffer input);

  /// Returns once the replica is gone, and has then closed the connection.
  void run();
  void stop() { stop_.request_stop(); }

  /// Unset unless it is, or is becoming, a replica.
  std::optional<ReplicaStatus> status() const;
  /// The end of what has been written to the socket.
  Offset sent() const { return sent_; }

 private:
  bool resume();
  void send_snapshot();
  void keep_alive_until_announced();
  void announce_snapshot();
  void await_first_ack();
  [[noreturn]] void send_stream();
  void listen(Millis patience);
  void check_backlog() const;
  void refuse(const Refusal& refusal);
  void acknowledge(Offset offset);
  void set_state(ReplicaState state);
  void count(std::uint64_t SyncStatus::* counter);

  Source& source_;
  const SyncRequest request_;
  const std::string name_;
  std::stop_source stop_;
  engine::Listing listing_;
  Relaxed<Offset> sent_;

  // These belong to run()'s thread. It lends them to the snapshot thread, which takes `handover_`
  // to begin using the connection.
  std::mutex handover_;
  bool announced_ = false;
  std::optional<ReplicaConnection> connection_;
  std::optional<History::Tap> tap_;
  bool has_acknowledged_ = false;

  mutable std::mutex status_mutex_;
  ReplicaStatus status_;
};

}  // namespace cardis::replication
