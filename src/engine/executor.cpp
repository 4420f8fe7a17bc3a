// Executor: checking requests and locking their keys.

#include "cardis/engine/executor.h"

#include <chrono>
#include <format>
#include <thread>

#include "cardis/resp/parser.h"

namespace cardis::engine {
namespace {

/// Writers pause for a moment when a snapshot falls this far behind them, to bound its memory.
constexpr std::size_t kMostSnapshotBacklog = 16 * 1024 * 1024;
constexpr std::chrono::microseconds kSnapshotPause{200};

constexpr std::string_view kOutOfMemory = "OOM command not allowed when used memory > 'maxmemory'.";

bool lacks_replicas(const Instance& instance, const config::Settings& settings) {
  return settings.min_replicas_to_write > 0 && settings.min_replicas_max_lag > 0 &&
         instance.good_replicas.load(std::memory_order_relaxed) < settings.min_replicas_to_write;
}

/// For these it pays to share locks, which costs more than to keep one from command to command.
bool is_long_read(const Command& command, Args args) {
  if (!command.has(kReadOnly) || command.keys.empty()) return false;
  const bool has_several_keys = command.keys.specs().back().last == kLast && args.size() > 2;
  return has_several_keys || !command.has(kFast);
}

}  // namespace

Executor::Executor(Instance& instance)
    : instance_(instance),
      counters_(instance.stats.borrow()),
      txn_(instance.keyspace),
      lookahead_(instance.commands, instance.keyspace) {
  refresh_settings();
}

Executor::Executor(Instance& instance, Counters& unreported)
    : instance_(instance),
      counters_(unreported),
      reported_(false),
      txn_(instance.keyspace),
      lookahead_(instance.commands, instance.keyspace) {
  txn_.stop_marking_use();
  refresh_settings();
}

Executor::~Executor() {
  if (reported_) instance_.stats.give_back(counters_);
}

void Executor::refresh_settings() {
  settings_version_ = instance_.config.version();
  settings_ = instance_.config.current();
}

std::size_t Executor::execute(Session& session, std::span<const resp::Request> requests,
                              std::size_t reply_budget) {
  const std::span plans = lookahead_.survey(session.db, requests);
  now_ = instance_.clock.now();
  session.status.active_at = now_;
  const std::uint64_t changes_before = counters_[Counter::kChanges];
  std::size_t done = 0;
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
  txn_.release();
  session.status.commands += done;
  session.publish_status();

  if (instance_.keyspace.snapshot_backlog() > kMostSnapshotBacklog &&
      counters_[Counter::kChanges] != changes_before) {
    std::this_thread::sleep_for(kSnapshotPause);
  }
  return done;
}

void Executor::execute(Session& session, Args args) {
  Buffer wire;
  resp::append_command(wire, args);
  resp::Parser parser;
  resp::Progress progress;
  execute(session, parser.parse(wire.view(), progress));
}

[[gnu::always_inline]] inline void Executor::dispatch(Session& session, const Plan& plan,
                                                      const resp::Request& request) {
  const config::Settings& current = settings();
  const Command* command = plan.command;
  if (command == nullptr) [[unlikely]] {
    // A web page can make a browser send these lines, with commands in the body that follows.
    if (equals_ignoring_case(request.args[0], "post") ||
        equals_ignoring_case(request.args[0], "host:")) {
      session.state = SessionState::kKilled;
      return;
    }
    return refuse(session, instance_.commands.identify(request.args),
                  instance_.commands.explain_refusal(request.args));
  }

  session.status.last_command = command;
  if (!session.authenticated && !current.requirepass.empty() && !command->has(kNoAuth)) {
    return refuse(session, command, "NOAUTH Authentication required.");
  }
  if (session.is_listening() && !command->has(kWhileListening)) [[unlikely]] {
    return refuse(session, command,
                  std::format("ERR Can't execute '{}': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / "
                              "PING / QUIT / RESET are allowed in this context",
                              command->name));
  }
  if (session.queue.is_open() && !command->has(kUnqueued)) {
    return enqueue(session, plan, request);
  }
  store::Mode mode =
      is_long_read(*command, request.args) ? store::Mode::kShared : store::Mode::kWritable;
  if (session.origin == Origin::kReplay) mode = store::Mode::kReplay;
  const std::size_t reply_start = session.reply.buffer().size();
  try {
    run(session, plan, request, mode);
  } catch (const store::MustNotShare&) {
    session.reply.take_back(reply_start);
    txn_.effects() = {};
    run(session, plan, request, store::Mode::kWritable);
  }
}

void Executor::dispatch_unanswered(Session& session, const Plan& plan,
                                   const resp::Request& request) {
  if (session.reply_mode == ReplyMode::kSkipNext) session.reply_mode = ReplyMode::kSkipThis;
  const std::size_t reply_start = session.reply.buffer().size();
  dispatch(session, plan, request);
  session.apply_reply_mode(reply_start);
}

void Executor::refuse(Session& session, const Command* command, std::string_view message) {
  if (command != nullptr) counters_.of(*command, CommandCounter::kRejected) += 1;
  if (command != nullptr && command->has(kRunsQueue)) {
    txn_.release();
    reset(session);
    if (message.starts_with("ERR ")) message.remove_prefix(4);
    return reply_error(session,
                       std::format("EXECABORT Transaction discarded because of: {}", message));
  }
  if (session.queue.is_open()) session.queue.spoil();
  reply_error(session, message);
}

void Executor::reply_error(Session& session, std::string_view message) {
  session.reply.error(message);
  session.last_error = message;
  counters_[Counter::kErrorReplies] += 1;
  if (reported_) instance_.stats.count_error(message);
}

void Executor::enqueue(Session& session, const Plan& plan, const resp::Request& request) {
  const Command& command = *plan.command;
  if (command.has(kNoMulti)) {
    return refuse(session, &command, "ERR Command not allowed inside a transaction");
  }
  if (session.origin != Origin::kReplay) {
    if (session.queue.size() >= static_cast<std::size_t>(settings_->multi_max_commands) ||
        session.queue.bytes() + request.wire.size() > settings_->client_query_buffer_limit) {
      return refuse(session, &command,
                    "ERR transaction exceeds multi-max-commands or client-query-buffer-limit");
    }
    if (command.has(kDenyOom) && !memory_has_room(request.wire.size())) {
      return refuse(session, &command, kOutOfMemory);
    }
    if (command.has(kWrite) && !may_write(session)) {
      return refuse(session, &command, reason_not_to_write(session));
    }
  }
  session.queue.push(plan, request);
  session.reply.raw("+QUEUED\r\n");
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

  if (mode == store::Mode::kReplay) {
    lock_keys(session, plan, request.args, flags, mode);
  } else {
    if ((flags & kDenyOom) != 0 && !memory_has_room(size)) {
      return refuse(session, &command, kOutOfMemory);
    }
    const bool has_room = log_has_room(size);
    lock_keys(session, plan, request.args, flags, mode);
    if (!has_room || !may_write(session)) [[unlikely]] {
      if ((flags & kWrite) != 0) return refuse(session, &command, reason_not_to_write(session));
      // The reply could not leave until the disk recovers, so say that now.
      if (instance_.journal.stuck() && txn_.locks().observed() > instance_.journal.committed()) {
        return refuse(session, &command, instance_.journal.refusal());
      }
      txn_.forbid_changes();
    }
  }

  invoke(session, command, request);
  append_records();
  session.observed = std::max(session.observed, txn_.locks().observed());
}

bool Executor::may_write(const Session& session) const {
  return session.origin == Origin::kClient &&
         !instance_.is_replica.load(std::memory_order_relaxed) &&
         !lacks_replicas(instance_, *settings_);
}

std::string Executor::reason_not_to_write(const Session& session) const {
  if (session.origin != Origin::kClient || instance_.is_replica) {
    return "READONLY You can't write against a read only replica.";
  }
  return lacks_replicas(instance_, *settings_) ? "NOREPLICAS Not enough good replicas to write."
                                               : instance_.journal.refusal();
}

inline void Executor::lock_keys(const Session& session, const Plan& plan, Args args, Flags flags,
                                store::Mode mode) {
  if (plan.command->keys.is_lone() && mode != store::Mode::kShared) {
    return txn_.begin(plan.key, now_, mode);
  }
  if ((flags & kAllKeys) != 0) {
    txn_.declare_all();
  } else if (plan.command->has(kRunsQueue)) {
    declare_queued_keys(session);
  } else {
    declare_keys(plan, args);
  }
  txn_.begin(now_, mode);
}

void Executor::declare_keys(const Plan& plan, Args args) {
  if (plan.command->keys.is_lone()) return txn_.declare(plan.key);
  plan.command->keys.for_each(args, [this](std::string_view key, KeyRole) { txn_.declare(key); });
}

void Executor::declare_queued_keys(const Session& session) {
  for (const store::Watcher::Watch& watch : session.watcher.watches()) txn_.declare(watch.key);
  session.queue.for_each(
      [this](const Plan& plan, const resp::Request& request) { declare_keys(plan, request.args); });
}

void Executor::run_queue(Session& session) {
  session.queue.for_each([&](const Plan& plan, const resp::Request& request) {
    settings();  // the command before may have been CONFIG SET
    txn_.know(plan.key);
    invoke(session, *plan.command, request);
  });
}

void Executor::reset(Session& session) {
  session.queue.close();
  txn_.unwatch(session.watcher);
}

}  // namespace cardis::engine
