#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cardis/base/clock.h"
#include "cardis/config/settings.h"

namespace cardis::replication {

/// A place in a stream of writes: the number of bytes before it.
using Offset = std::int64_t;

/// A state of the data: the stream with this id, applied up to this offset.
struct Point {
  std::string id;
  Offset offset = 0;

  bool operator==(const Point&) const = default;
};

struct HistoryStatus {
  Point end;
  /// The stream that this one continues, and where it left that.
  std::optional<Point> fork;
  /// The oldest offset that a replica can resume from, if there is a backlog.
  std::optional<Offset> backlog_start;
};

enum class LinkState : std::uint8_t {
  kWaiting,
  kConnecting,
  kSyncing,
  kConnected,
  /// The primary sent something that cannot be applied. Only REPLICAOF tries again.
  kStopped,
};

/// This server's link to its primary. Times here and below are by Clock::monotonic().
struct LinkStatus {
  config::Endpoint primary;
  LinkState state = LinkState::kWaiting;
  /// Why the link is down. While it is up, why its writes are not reaching the disk, if so.
  std::string error;
  Millis heard_at = 0;
  /// Unset until the link has been up.
  std::optional<Millis> down_since;
  /// What `skip-unsupported-types` left out of the last snapshot, and of the stream since.
  std::uint64_t skipped_keys = 0;
  std::uint64_t skipped_commands = 0;
};

enum class ReplicaState : std::uint8_t { kAwaitingSnapshot, kReceivingSnapshot, kOnline };

struct ReplicaStatus {
  std::string ip;
  std::uint16_t port = 0;
  ReplicaState state = ReplicaState::kAwaitingSnapshot;
  Offset acknowledged = 0;
  Millis acknowledged_at = 0;
};

struct SyncStatus {
  std::uint64_t full = 0;
  std::uint64_t resumed = 0;
  std::uint64_t not_resumed = 0;
  /// Why a replica was last turned away or cut off for being unable to take the data.
  std::string refusal;
};

struct Status {
  HistoryStatus history;
  /// Unset on a primary.
  std::optional<LinkStatus> link;
  std::vector<ReplicaStatus> replicas;
  SyncStatus syncs;
};

}  // namespace cardis::replication
