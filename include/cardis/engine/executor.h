#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "cardis/engine/admission.h"
#include "cardis/engine/invoker.h"
#include "cardis/engine/lookahead.h"
#include "cardis/engine/session.h"
#include "cardis/engine/workers/long_request.h"
#include "cardis/engine/workspace.h"

namespace cardis::engine {

struct ExecutorOptions {
  /// See Admission.
  RoomMaker* room_maker = nullptr;
  /// For event loops: a session whose keys stay locked is parked, rather than waited for.
  bool parks = false;
  /// If set, it gets the requests that would take more than about a millisecond.
  HandOver hand_over;
  /// For the server's own readers: they count in no statistics, and their keys not as used.
  bool observes = false;
};

/// A tally that counts in nobody's statistics.
std::shared_ptr<statistics::Tally> unreported_tally(const Instance& instance);

/// Runs commands for the sessions of one thread: clients, log replay and replication alike. Each
/// request is admitted, has its keys locked, is invoked, and has its changes appended to the
/// journal. It holds no lock between calls, and never commits: before sending a session's replies,
/// the caller must see the journal committed up to Session::observed.
class Executor {
 public:
  explicit Executor(Instance& instance, ExecutorOptions options = {});
  Executor(const Executor&) = delete;

  /// Runs requests in order and returns how many. It stops early when the session is no longer
  /// running, or holds more than `reply_budget` bytes of replies.
  std::size_t execute(Session& session, std::span<const resp::Request> requests,
                      std::size_t reply_budget = SIZE_MAX);
  /// Runs one command that did not come over the wire.
  void execute(Session& session, Args args);
  /// Leaves MULTI, drops the session's watches, and gives up on anything that it waits for.
  void reset(Session& session);

  /// The current settings; the reference lasts until the next call of any method.
  const config::Settings& settings() { return workspace_.settings.refresh(); }
  statistics::Tally& tally() { return *workspace_.tally; }
  /// Writes an error reply and counts it.
  void reply_error(Session& session, std::string_view message) {
    invoker_.reply_error(session, message);
  }
  /// As reply_error(), for a command that was not admitted. It spoils or ends any transaction.
  void refuse(Session& session, const Command* command, std::string_view message);

 private:
  bool must_wait_for_snapshot(std::span<const Plan> plans, const Session& session) const;
  void give_way_to_snapshot(Session& session);
  bool is_long_request(const Command& command, const resp::Request& request) const;
  void dispatch(Session& session, const Plan& plan, const resp::Request& request);
  void dispatch_unanswered(Session& session, const Plan& plan, const resp::Request& request);
  void refuse_unknown(Session& session, Args args);
  void run(Session& session, const Plan& plan, const resp::Request& request, store::Mode mode);
  void abandon_call(Session& session, std::size_t reply_start);
  void lock_keys(const Session& session, const Plan& plan, Args args, Flags flags,
                 store::Mode mode);
  void declare_keys(const Plan& plan, Args args);
  void declare_queued_keys(const Session& session);

  const bool parks_;
  const HandOver hand_over_;
  const Work budget_;
  Workspace workspace_;
  Admission admission_;
  Invoker invoker_;
  Lookahead lookahead_;
};

}  // namespace cardis::engine
