#include "cardis/engine/executor.h"

#include <chrono>
#include <format>
#include <thread>

namespace cardis::engine {
namespace {

/// Writers pause for a moment when a snapshot falls this far behind them, to bound its memory.
constexpr std::size_t kMostSnapshotBacklog = 16 * 1024 * 1024;
constexpr std::chrono::microseconds kSnapshotPause{200};

/// For these it pays to share locks, which costs more than to keep one from command to command.
bool is_long_read(const Command& command, Args args) {
  if (!command.has(kReadOnly) || command.keys.empty()) return false;
  if (!command.has(kFast)) return true;
  return args.size() > 2 && command.keys.specs().back().last == kLast;
}

std::shared_ptr<statistics::Tally> unreported_tally(const Instance& instance) {
  return std::make_shared<statistics::Tally>(instance.commands.rows().size());
}

}  // namespace

Executor::Executor(Instance& instance, ExecutorOptions options)
    : parks_(options.parks),
      workspace_(instance, options.observes ? unreported_tally(instance) : nullptr),
      admission_(workspace_, options.room_maker),
      invoker_(workspace_),
      lookahead_(instance.commands, instance.keyspace) {
  workspace_.txn.locks().set_impatient(parks_);
  if (options.observes) workspace_.txn.stop_marking_use();
}

std::size_t Executor::execute(Session& session, std::span<const resp::Request> requests,
                              std::size_t reply_budget) {
  const std::span plans = lookahead_.survey(session.db, requests);
  workspace_.tell_time();
  session.status.active_at = workspace_.now;
  const std::uint64_t changes_before = tally()[Stat::kChanges];

  std::size_t done = 0;
  try {
    for (; done < requests.size(); ++done) {
      if (session.state != SessionState::kRunning) break;
      if (session.reply.buffer().size() > reply_budget) break;
      if (requests[done].args.empty()) continue;
      if (session.reply_mode == ReplyMode::kOn) [[likely]] {
        dispatch(session, plans[done], requests[done]);
      } else {
        dispatch_unanswered(session, plans[done], requests[done]);
      }
    }
  } catch (const store::StripeBusy&) {
    session.state = SessionState::kParked;
  }
  workspace_.txn.release();
  session.status.commands += done;
  session.publish_status();

  if (workspace_.instance.keyspace.snapshot_backlog() > kMostSnapshotBacklog &&
      tally()[Stat::kChanges] != changes_before) {
    std::this_thread::sleep_for(kSnapshotPause);
  }
  return done;
}

void Executor::execute(Session& session, Args args) {
  const resp::OwnedRequest owned(args);
  const resp::Request request = owned.get();
  execute(session, std::span(&request, 1));
}

void Executor::reset(Session& session) {
  store::StripeLocks& locks = workspace_.txn.locks();
  locks.set_impatient(false);
  session.discard_transaction(workspace_.txn);
  locks.set_impatient(parks_);
  session.suspension.reset();
}

[[gnu::always_inline]] inline void Executor::dispatch(Session& session, const Plan& plan,
                                                      const resp::Request& request) {
  workspace_.settings.refresh();
  const Command* command = plan.command;
  if (command == nullptr) [[unlikely]] {
    return refuse_unknown(session, request.args);
  }
  session.status.last_command = command;
  if (const auto verdict = admission_.to_session(session, *command); !verdict) {
    return refuse(session, command, verdict.error());
  }
  if (session.queue.is_open() && !command->has(kUnqueued)) {
    const auto verdict = admission_.to_queue(session, *command, request.wire.size());
    if (!verdict) return refuse(session, command, verdict.error());
    session.queue.push(plan, request);
    return session.reply.raw("+QUEUED\r\n");
  }

  store::Mode mode =
      is_long_read(*command, request.args) ? store::Mode::kShared : store::Mode::kWritable;
  if (session.origin == Origin::kReplay) mode = store::Mode::kNeverExpire;
  const std::size_t reply_start = session.reply.buffer().size();
  try {
    run(session, plan, request, mode);
  } catch (const store::MustNotShare&) {
    abandon_call(session, reply_start);
    run(session, plan, request, store::Mode::kWritable);
  } catch (const store::StripeBusy&) {
    abandon_call(session, reply_start);
    throw;
  }
}

void Executor::dispatch_unanswered(Session& session, const Plan& plan,
                                   const resp::Request& request) {
  if (session.reply_mode == ReplyMode::kSkipNext) session.reply_mode = ReplyMode::kSkipThis;
  const std::size_t reply_start = session.reply.buffer().size();
  dispatch(session, plan, request);
  session.apply_reply_mode(reply_start);
}

/// Takes back a call that has changed nothing, so that it can start over.
void Executor::abandon_call(Session& session, std::size_t reply_start) {
  session.reply.take_back(reply_start);
  workspace_.txn.effects() = {};
}

void Executor::refuse_unknown(Session& session, Args args) {
  // A web page can make a browser send these lines, with commands in the body that follows.
  if (equals_ignoring_case(args[0], "post") || equals_ignoring_case(args[0], "host:")) {
    session.state = SessionState::kKilled;
    return;
  }
  const CommandTable& table = workspace_.instance.commands;
  refuse(session, table.identify(args), table.explain_refusal(args));
}

void Executor::refuse(Session& session, const Command* command, std::string_view message) {
  if (command != nullptr) tally()[command->id, CommandStat::kRejected] += 1;
  if (command != nullptr && command->has(kRunsQueue)) {
    workspace_.txn.release();
    reset(session);
    if (message.starts_with("ERR ")) message.remove_prefix(4);
    return reply_error(session,
                       std::format("EXECABORT Transaction discarded because of: {}", message));
  }
  if (session.queue.is_open()) session.queue.spoil();
  reply_error(session, message);
}

[[gnu::always_inline]] inline void Executor::run(Session& session, const Plan& plan,
                                                 const resp::Request& request, store::Mode mode) {
  const Command& command = *plan.command;
  Flags flags = command.flags;
  std::size_t size = request.wire.size();
  if (command.has(kRunsQueue)) {
    flags |= session.queue.flags();
    if ((flags & kRoaming) != 0) flags |= kAllKeys;
    size += session.queue.bytes();
  }

  if (session.origin == Origin::kReplay) {
    lock_keys(session, plan, request.args, flags, mode);
  } else {
    if (const auto verdict = admission_.before_locking(flags, size); !verdict) {
      return refuse(session, &command, verdict.error());
    }
    lock_keys(session, plan, request.args, flags, mode);
    if (const auto verdict = admission_.under_locks(session, flags); !verdict) {
      return refuse(session, &command, verdict.error());
    }
  }
  invoker_.invoke(session, command, request);
  workspace_.append_records();
  session.observed = std::max(session.observed, workspace_.txn.locks().observed());
}

inline void Executor::lock_keys(const Session& session, const Plan& plan, Args args, Flags flags,
                                store::Mode mode) {
  store::Transactor& txn = workspace_.txn;
  if (plan.command->keys.is_lone() && mode != store::Mode::kShared) {
    txn.begin(plan.key, workspace_.now, mode);
  } else {
    if ((flags & kAllKeys) != 0) {
      txn.declare_all();
    } else if (plan.command->has(kRunsQueue)) {
      declare_queued_keys(session);
    } else {
      declare_keys(plan, args);
    }
    txn.begin(workspace_.now, mode);
  }
  // A command's time is when it got its locks, or a deadline could pass before it is set.
  if (txn.locks().take_waited()) [[unlikely]] {
    workspace_.tell_time();
    txn.set_time(workspace_.now);
  }
}

void Executor::declare_keys(const Plan& plan, Args args) {
  store::Transactor& txn = workspace_.txn;
  if (plan.command->keys.is_lone()) return txn.declare(plan.key);
  plan.command->keys.for_each(args, [&](std::string_view key, KeyRole) { txn.declare(key); });
}

void Executor::declare_queued_keys(const Session& session) {
  for (const auto& watch : session.watcher.watches()) workspace_.txn.declare(watch.key);
  session.queue.for_each(
      [this](const Plan& plan, const resp::Request& request) { declare_keys(plan, request.args); });
}

}  // namespace cardis::engine
