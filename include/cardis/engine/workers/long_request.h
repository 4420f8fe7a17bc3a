#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "cardis/engine/session.h"

namespace cardis::engine {

/// A request that would have held up an event loop, parted from its session so that any thread can
/// run it. The session is suspended until finish().
class LongRequest {
 public:
  /// For EXEC it takes the session's queue along.
  LongRequest(Session& caller, const Command& row, const resp::Request& request);

  resp::Request request() const { return {args_, wire_, wire_.size()}; }
  /// The flags of the command, or of all those that EXEC will run.
  Flags flags() const { return command.flags | queue_.flags(); }
  /// Calls `visit` with each key and its role.
  void for_each_key(FunctionRef<void(std::string_view, KeyRole)> visit) const;
  /// Whether the client has left, so that the reply is not needed.
  bool is_abandoned() const { return ticket_.is_spent(); }

  /// Gives `stand_in` all that the request needs of its session, afresh for each attempt.
  void prepare(Session& stand_in) const;
  /// Hands the reply in `stand_in` to the real session, and resumes that.
  void finish(Session& stand_in) const;

  const Command& command;
  const int db;
  const Origin origin;

 private:
  const int protocol_;
  const std::string address_;
  const Session::Labels labels_;
  std::shared_ptr<const void> bytes_;
  std::string_view wire_;
  std::vector<std::string_view> args_;
  CommandQueue queue_;
  const Ticket ticket_;
};

/// Sees to it that a request is run and finished.
using HandOver = std::function<void(std::unique_ptr<LongRequest>)>;

}  // namespace cardis::engine
