#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "cardis/base/buffer.h"
#include "cardis/persistence/skipped_keys.h"
#include "cardis/persistence/snapshots.h"

namespace cardis::replication {

/// Loads a primary's snapshot while it arrives, into a keyspace that no other thread uses. It does
/// no I/O.
class SnapshotReceiver final : private persistence::KeyLoader {
 public:
  SnapshotReceiver(store::Keyspace& keyspace, persistence::SkippedKeys& skipped,
                   bool skip_unsupported);

  /// Takes what it can from `input`, and returns true when it has taken the whole snapshot. Throws
  /// LinkError, or Divergence if the snapshot cannot be loaded.
  bool receive(Buffer& input);

  /// The database that is selected where the stream starts.
  int stream_db() const { return stream_db_; }
  const rdb::ReadSummary& summary() const { return stream_.summary(); }

 private:
  void on_aux(std::string_view name, std::string_view value) override;

  bool read_header(Buffer& input);
  std::size_t load(std::string_view bytes, bool is_last);

  const int database_count_;
  rdb::SnapshotStream stream_;
  int stream_db_ = 0;
  // The header sets one of these.
  std::optional<std::size_t> bytes_left_;
  std::string end_mark_;
};

}  // namespace cardis::replication
