#pragma once

#include <cstddef>
#include <cstdint>
#include <expected>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "cardis/engine/executor.h"
#include "cardis/persistence/skipped_keys.h"

namespace cardis::persistence {

/// Repeats writes that were made elsewhere or earlier: those in a log, and those in a primary's
/// stream. They succeeded then, so one that fails now means that the data here is not the same.
class Replayer {
 public:
  /// A log's original is kept when anything is skipped, so more may be skipped there.
  enum class Source : std::uint8_t { kLog, kPrimary };

  struct Fault {
    /// Of the request in its batch. For a command inside a transaction, it is that of EXEC.
    std::size_t index = 0;
    /// As in `the command "INCR" fails with ...`.
    std::string cause;
    /// Whether `skip-unsupported-types` would let the replay go on.
    bool skippable = false;
  };

  /// Starts in database `db`, on data that lacks the keys in `skipped`.
  Replayer(engine::Instance& instance, Source source, int db = 0, SkippedKeys skipped = {});
  Replayer(const Replayer&) = delete;
  ~Replayer() { drop_transaction(); }

  /// Runs the requests in order. At a fault it stops, and the caller may go on with the next
  /// request. It commits nothing.
  std::expected<void, Fault> run(std::span<const resp::Request> batch);
  /// Forgets a transaction that has not reached its EXEC.
  void drop_transaction() { executor_.reset(session_); }

  int db() const { return session_.db; }
  void select(int db) { session_.db = db; }
  SkippedKeys& skipped() { return skipped_; }
  const SkippedKeys& skipped() const { return skipped_; }

 private:
  enum class Treatment : std::uint8_t { kRun, kIgnore, kLacking };

  static Treatment treatment_of(const engine::Command& command);
  Treatment treatment_of(resp::Args args) const;
  void replace_lacking(resp::Args args);
  void run_skipping(const resp::Request& request);
  void intercept(engine::Call& call);
  void note_error(std::string_view message);

  const engine::CommandTable& commands_;
  const Source source_;
  engine::Executor executor_;
  engine::Session session_{engine::Origin::kReplay};
  /// By command id.
  std::vector<Treatment> treatments_;
  SkippedKeys skipped_;
  bool may_skip_ = false;
  /// The name of the command that the executor has reached, inside EXEC too.
  std::string_view running_;
  std::optional<Fault> fault_;
};

}  // namespace cardis::persistence
