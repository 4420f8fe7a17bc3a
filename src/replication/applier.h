#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cardis/engine/executor.h"
#include "cardis/engine/omissions.h"
#include "cardis/resp/parser.h"

namespace cardis::replication {

/// Runs a primary's stream through the executor. It does no I/O, and outlives a link, since a
/// resumed stream goes on in the database that it had selected.
class Applier {
 public:
  explicit Applier(engine::Instance& instance, int db = 0, engine::Omissions omissions = {});
  ~Applier();

  /// Applies the whole commands and transactions at the start of `input`, and returns their length.
  /// The next call must start with the rest. Throws Divergence, having run nothing after the fault.
  std::size_t apply(std::string_view input);
  /// Forgets an unfinished command or transaction, which a resumed stream will repeat.
  void drop_unfinished();

  int db() const { return session_.db; }
  const engine::Omissions& omissions() const { return omissions_; }
  /// Whether the primary has asked for an acknowledgement since the last call.
  bool take_ack_request() { return std::exchange(ack_requested_, false); }

 private:
  enum class Treatment : std::uint8_t { kRun, kOpen, kClose, kIgnore, kAcknowledge, kLacking };

  static Treatment treatment_of(const engine::Command& command);
  std::size_t apply_batch(std::span<const resp::Request> batch);
  void replace_lacking(resp::Args args);
  void run(std::span<const resp::Request> requests);
  void run(resp::Args args);
  void intercept(engine::Call& call);
  void check();

  engine::Instance& instance_;
  engine::Executor executor_;
  engine::Session session_{engine::Origin::kReplay};
  /// By command id.
  std::vector<Treatment> treatments_;
  engine::Omissions omissions_;
  bool may_omit_ = false;

  resp::Parser parser_;
  resp::Progress progress_;
  /// Bytes of input that the executor has been given. Between calls, those of an open transaction.
  std::size_t taken_ = 0;
  bool in_transaction_ = false;
  bool ack_requested_ = false;
  std::string fault_;
};

}  // namespace cardis::replication
