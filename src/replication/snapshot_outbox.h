#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <string_view>

#include "cardis/base/function_ref.h"
#include "cardis/engine/instance.h"
#include "replication/replica_connection.h"

namespace cardis::replication {

/// Carries a snapshot to a replica. The snapshot goes at the replica's pace and nothing is held,
/// unless that would slow clients' writes: it then runs ahead, by up to `replica-output-limit`.
class SnapshotOutbox {
 public:
  /// A replica that cannot take an end mark must be told the length, so all of its snapshot is
  /// held.
  SnapshotOutbox(engine::Instance& instance, ReplicaConnection& connection, bool uses_end_mark);

  /// For the snapshot's `write` hook. `check` is called while it waits, and may throw.
  void write(std::string_view bytes, FunctionRef<void()> check);
  /// Sends the rest.
  void finish();

 private:
  void hold(std::string_view bytes);
  bool send_some(std::string_view& bytes, Millis patience);

  engine::Instance& instance_;
  ReplicaConnection& connection_;
  const std::size_t most_held_;
  /// Empty if the length is sent instead.
  const std::string end_mark_;

  std::deque<Buffer> held_;
  std::size_t held_bytes_ = 0;
};

}  // namespace cardis::replication
