#pragma once

#include <string>
#include <string_view>

#include "cardis/base/function_ref.h"
#include "cardis/engine/instance.h"
#include "replication/replica_connection.h"
#include "replication/spool.h"

namespace cardis::replication {

/// Carries a snapshot to a replica. Other snapshots wait for this one, and writers keep old values
/// for it, so it waits only briefly for the replica. It then runs ahead, into a Spool.
class SnapshotOutbox {
 public:
  /// A replica that cannot take an end mark must be told the length, so all of its snapshot is
  /// spooled.
  SnapshotOutbox(engine::Instance& instance, ReplicaConnection& connection, bool uses_end_mark);

  /// For the snapshot's `write` hook. `check` is called while it waits, and may throw.
  void write(std::string_view bytes, FunctionRef<void()> check);
  /// Sends the rest, at the replica's pace.
  void finish(FunctionRef<void()> check);

 private:
  bool send_some(std::string_view& bytes, Millis patience);

  engine::Instance& instance_;
  ReplicaConnection& connection_;
  /// Empty if the length is sent instead.
  const std::string end_mark_;
  /// The line that announces the end mark, until it is sent.
  std::string header_;
  Spool spool_;
  Millis waited_ = 0;
};

}  // namespace cardis::replication
