#pragma once

#include <cstdint>
#include <string_view>

#include "cardis/engine/session.h"
#include "cardis/engine/workspace.h"

namespace cardis::engine {

/// Calls the handler of a command that has been admitted and whose keys are locked. It times the
/// call, turns a failure into an error reply, and records the effects. Calls may nest, as they do
/// in EXEC.
class Invoker {
 public:
  explicit Invoker(Workspace& workspace) : workspace_(workspace) {}

  void invoke(Session& session, const Command& command, const resp::Request& request);
  /// Writes an error reply and counts it.
  void reply_error(Session& session, std::string_view message);

 private:
  void call_handler(Session& session, const Command& command, Args args);
  void call_timed(Session& session, const Command& command, Args args,
                  std::uint64_t calls_represented);
  void fail(Call& call, std::size_t reply_start, std::string_view message);
  void log_outcome(Call& call);
  void note_slow_call(const Session& session, const Command& command, Args args,
                      std::int64_t microseconds);

  Workspace& workspace_;
};

}  // namespace cardis::engine
