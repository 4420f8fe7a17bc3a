#pragma once

#include <cstddef>
#include <string_view>
#include <utility>

#include "cardis/persistence/replayer.h"
#include "cardis/resp/parser.h"

namespace cardis::replication {

/// Cuts a primary's stream into whole transactions for the Replayer. It does no I/O, and outlives a
/// link, since a resumed stream goes on in the database that it had selected.
class Applier {
 public:
  explicit Applier(engine::Instance& instance, int db = 0, persistence::SkippedKeys skipped = {});

  /// Applies the whole commands and transactions at the start of `input`, and returns their length.
  /// The next call must start with the rest. Throws Divergence, having run nothing after the fault.
  std::size_t apply(std::string_view input);
  /// Forgets an unfinished command or transaction, which a resumed stream will repeat.
  void drop_unfinished();

  int db() const { return replayer_.db(); }
  const persistence::SkippedKeys& skipped() const { return replayer_.skipped(); }
  /// Whether the primary has asked for an acknowledgement since the last call.
  bool take_ack_request() { return std::exchange(ack_requested_, false); }

 private:
  void note(resp::Args args);

  config::CachedSettings settings_;
  persistence::Replayer replayer_;
  resp::Parser parser_;
  resp::Progress progress_;
  /// Bytes of input that the replayer has been given. Between calls, those of an open transaction.
  std::size_t taken_ = 0;
  bool in_transaction_ = false;
  bool ack_requested_ = false;
};

}  // namespace cardis::replication
