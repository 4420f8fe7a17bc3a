#include "cardis/engine/executor.h"

#include <chrono>
#include <format>
#include <thread>

#include "cardis/engine/call.h"

namespace cardis::engine {
namespace {

/// When a snapshot falls this far behind, writers give way to it after each batch.
constexpr std::size_t kLargeSnapshotBacklog = 16 * 1024 * 1024;
constexpr std::chrono::microseconds kSnapshotPause{200};

constexpr Work kWorkOnALoop = std::chrono::milliseconds(1);
/// A shorter request cannot come to that by its length alone.
constexpr std::size_t kLongRequestBytes = 128 * 1024;

/// For these it pays to share locks, which costs more than to keep one from command to command.
bool is_long_read(const Command& command, Args args) {
  if (!command.has(kReadOnly) || command.keys.empty()) return false;
  if (!command.has(kFast)) return true;
  return args.size() > 2 && command.keys.specs().back().last == kLast;
}

}  // namespace

std::shared_ptr<statistics::Tally> unreported_tally(const Instance& instance) {
  return std::make_shared<statistics::Tally>(instance.commands.rows().size());
}

Executor::Executor(Instance& instance, ExecutorOptions options)
    : parks_(options.parks),
      hand_over_(std::move(options.hand_over)),
      budget_(hand_over_ ? kWorkOnALoop : Workspace::kUnlimited),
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

  const store::Keyspace& keyspace = workspace_.instance.keyspace;
  if (keyspace.snapshot_backlog() > kLargeSnapshotBacklog) [[unlikely]] {
    while (session.state == SessionState::kRunning && must_wait_for_snapshot(plans, session)) {
      give_way_to_snapshot(session);
    }
  }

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
  } catch (const store::Busy&) {
    session.state = SessionState::kParked;
  }
  workspace_.txn.release();
  session.status.commands += done;
  session.publish_status();

  if (keyspace.snapshot_backlog() > kLargeSnapshotBacklog &&
      tally()[Stat::kChanges] != changes_before) {
    give_way_to_snapshot(session);
  }
  return done;
}

/// This is what bounds a snapshot's memory, as long as the snapshot moves at all.
bool Executor::must_wait_for_snapshot(std::span<const Plan> plans, const Session& session) const {
  const store::Keyspace& keyspace = workspace_.instance.keyspace;
  const auto writes = [](const Plan& plan) { return plan.command && plan.command->has(kWrite); };
  return keyspace.snapshot_backlog() > keyspace.most_snapshot_backlog() &&
         !keyspace.snapshot_is_stalled() &&
         ((session.queue.flags() & kWrite) != 0 || std::ranges::any_of(plans, writes));
}

void Executor::give_way_to_snapshot(Session& session) {
  if (!parks_) return std::this_thread::sleep_for(kSnapshotPause);
  if (session.state == SessionState::kRunning) session.state = SessionState::kParked;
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
  while (true) {
    try {
      return run(session, plan, request, mode);
    } catch (const store::MustNotShare&) {
      abandon_call(session, reply_start);
      mode = store::Mode::kWritable;
    } catch (const store::Busy&) {
      abandon_call(session, reply_start);
      throw;
    } catch (const TooLong&) {
      abandon_call(session, reply_start);
      return hand_over_(std::make_unique<LongRequest>(session, *command, request));
    }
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
  workspace_.record(session.db);  // It may have met expired keys.
  workspace_.append_records();
  workspace_.txn.release();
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
  workspace_.limit_work(budget_);
  if (size > kLongRequestBytes && is_long_request(command, request)) [[unlikely]] {
    const auto verdict = admission_.to_memory(flags, size);
    return verdict ? throw TooLong() : refuse(session, &command, verdict.error());
  }
  if (command.has(kRunsQueue)) {
    if (!session.queue.touches_only_keys() || !session.watcher.watches().empty()) {
      workspace_.limit_work(Workspace::kUnlimited);
    }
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

/// Writing many keys would hold their locks as long on a worker as it does here.
bool Executor::is_long_request(const Command& command, const resp::Request& request) const {
  const bool gains = command.keys.is_lone() || (command.has(kReadOnly) && !command.keys.empty());
  return gains && copying(request.wire.size()) + visiting(request.args.size()) > budget_;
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
