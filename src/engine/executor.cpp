// Executor: the path of a request, from the batch to the journal.

#include "cardis/engine/executor.h"

#include <fmt/core.h>

#include <chrono>
#include <thread>

#include "cardis/base/error.h"
#include "cardis/resp/parser.h"

namespace cardis::engine {
namespace {

/// Less data than this stays in the CPU's cache by itself.
constexpr std::size_t kWorthPrefetching = 512 * 1024;

/// Reading the clock costs as much as a quick command, so those are timed once in this many calls.
/// That needs a short request, and a slow-log threshold that such a command cannot reach.
constexpr std::uint64_t kTimingInterval = 61;
constexpr std::size_t kShortRequest = 1024;
constexpr std::int64_t kMicrosBeyondQuickCommands = 1000;
constexpr std::int64_t kMicrosThatAgeTheClock = 20;

/// Writers pause for a moment when a snapshot falls this far behind them, to bound its memory.
constexpr std::size_t kMostSnapshotBacklog = 32 * 1024 * 1024;
constexpr std::chrono::microseconds kSnapshotPause{200};

constexpr std::size_t kSubstituteBytesKept = 64 * 1024;

constexpr std::string_view kOutOfMemory = "OOM command not allowed when used memory > 'maxmemory'.";

void prefetch_start(const types::Value& value) {
  if (const auto* string = value.as<types::String>()) {
    __builtin_prefetch(string->data());
    __builtin_prefetch(string->data() + std::min<std::size_t>(string->size(), 64));
  } else {
    __builtin_prefetch(value.object());
  }
}

bool lacks_replicas(const Instance& instance, const config::Settings& settings) {
  return settings.min_replicas_to_write > 0 && settings.min_replicas_max_lag > 0 &&
         instance.good_replicas.load(std::memory_order_relaxed) < settings.min_replicas_to_write;
}

}  // namespace

Executor::Executor(Instance& instance)
    : instance_(instance),
      counters_(instance.stats.borrow()),
      txn_(instance.keyspace),
      prefetcher_(instance.keyspace) {
  refresh_settings();
}

Executor::Executor(Instance& instance, Counters& unreported)
    : instance_(instance),
      counters_(unreported),
      reported_(false),
      txn_(instance.keyspace),
      prefetcher_(instance.keyspace) {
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
  resolved_.clear();
  for (const resp::Request& request : requests) {
    resolved_.push_back(request.args.empty() ? nullptr : instance_.commands.resolve(request.args));
  }
  if (instance_.keyspace.memory_usage() > kWorthPrefetching) prefetch(session, requests);

  now_ = instance_.clock.now();
  session.status.active_at = now_;
  const std::uint64_t changes_before = counters_[Counter::kChanges];
  std::size_t done = 0;
  for (; done < requests.size(); ++done) {
    if (session.state != SessionState::kRunning) break;
    if (session.reply.buffer().size() > reply_budget) break;
    if (requests[done].args.empty()) continue;
    if (session.reply_mode == ReplyMode::kOn) [[likely]] {
      dispatch(session, resolved_[done], requests[done]);
    } else {
      dispatch_unanswered(session, resolved_[done], requests[done]);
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

void Executor::prefetch(const Session& session, std::span<const resp::Request> requests) {
  // For a lone key there is no other miss to overlap with.
  if (requests.size() == 1 && (!resolved_[0] || resolved_[0]->keys.last == 1)) return;

  prefetch_keys_.clear();
  prefetch_requests_.clear();
  for (std::size_t i = 0; i < requests.size(); ++i) {
    if (resolved_[i] == nullptr) continue;
    resolved_[i]->for_each_key(requests[i].args, [&](std::string_view name) {
      if (prefetch_keys_.size() == store::Prefetcher::kMostKeys) return;
      if (!prefetch_keys_.empty() && prefetch_keys_.back().name == name) return;
      prefetch_keys_.emplace_back(name);
      prefetch_requests_.push_back(i);
    });
  }
  if (prefetch_keys_.empty() || (prefetch_keys_.size() == 1 && requests.size() == 1)) return;

  prefetcher_.fetch(session.db, prefetch_keys_, [&](std::size_t key, const types::Value& value) {
    const std::size_t i = prefetch_requests_[key];
    if (resolved_[i]->prefetch != nullptr) {
      resolved_[i]->prefetch(value, requests[i].args);
    } else {
      prefetch_start(value);
    }
    // Further requests for the same key touch other parts of a large value.
    const auto repeats = [&](std::size_t next) {
      return next < requests.size() && resolved_[next] == resolved_[i] &&
             requests[next].args[1] == requests[i].args[1];
    };
    if (resolved_[i]->prefetch == nullptr || !repeats(i + 1)) return;
    if (value.memory_usage() < kWorthPrefetching) return;
    for (std::size_t next = i + 1; repeats(next); ++next) {
      resolved_[i]->prefetch(value, requests[next].args);
    }
  });
}

void Executor::dispatch(Session& session, const Command* command, const resp::Request& request) {
  const config::Settings& current = settings();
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
                  fmt::format("ERR Can't execute '{}': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / "
                              "PING / QUIT / RESET are allowed in this context",
                              command->name));
  }
  if (session.queue.is_open() && !command->has(kUnqueued)) {
    return enqueue(session, *command, request);
  }
  run(session, *command, request);
}

void Executor::dispatch_unanswered(Session& session, const Command* command,
                                   const resp::Request& request) {
  if (session.reply_mode == ReplyMode::kSkipNext) session.reply_mode = ReplyMode::kSkipThis;
  const std::size_t reply_start = session.reply.buffer().size();
  dispatch(session, command, request);
  session.apply_reply_mode(reply_start);
}

void Executor::refuse(Session& session, const Command* command, std::string_view message) {
  if (command != nullptr) counters_.of(*command, CommandCounter::kRejected) += 1;
  if (command != nullptr && command->has(kRunsQueue)) {
    txn_.release();
    reset(session);
    if (message.starts_with("ERR ")) message.remove_prefix(4);
    return reply_error(session,
                       fmt::format("EXECABORT Transaction discarded because of: {}", message));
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

void Executor::enqueue(Session& session, const Command& command, const resp::Request& request) {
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
  session.queue.push(command, request);
  session.reply.raw("+QUEUED\r\n");
}

void Executor::run(Session& session, const Command& command, const resp::Request& request) {
  Flags flags = command.flags;
  std::size_t size = request.wire.size();
  if (command.has(kRunsQueue)) {
    flags |= session.queue.flags();
    if ((flags & kRoaming) != 0) flags |= kAllKeys;
    size += session.queue.bytes();
  }

  if (session.origin == Origin::kReplay) {
    declare_keys(session, command, request.args, flags);
    txn_.begin(now_, store::Mode::kReplay);
  } else {
    if ((flags & kDenyOom) != 0 && !memory_has_room(size)) {
      return refuse(session, &command, kOutOfMemory);
    }
    const bool has_room = log_has_room(size);
    declare_keys(session, command, request.args, flags);
    txn_.begin(now_);
    if (!has_room || !may_write(session)) [[unlikely]] {
      if ((flags & kWrite) != 0) return refuse(session, &command, reason_not_to_write(session));
      // The reply could not leave until the disk recovers, so say that now.
      if (instance_.journal.stuck() && txn_.locks().observed() > instance_.journal.committed()) {
        return refuse(session, &command, instance_.journal.refusal());
      }
      txn_.set_mode(store::Mode::kReadOnly);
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

void Executor::declare_keys(const Session& session, const Command& command, Args args,
                            Flags flags) {
  const auto declare = [this](std::string_view key) { txn_.declare(key); };
  if ((flags & kAllKeys) != 0) return txn_.declare_all();
  if (!command.has(kRunsQueue)) return command.for_each_key(args, declare);

  for (const store::Watcher::Watch& watch : session.watcher.watches()) declare(watch.key);
  session.queue.for_each([&](const Command& queued, const resp::Request& request) {
    queued.for_each_key(request.args, declare);
  });
}

void Executor::run_queue(Session& session) {
  session.queue.for_each([&](const Command& command, const resp::Request& request) {
    invoke(session, command, request);
  });
}

void Executor::reset(Session& session) {
  session.queue.close();
  txn_.unwatch(session.watcher);
}

void Executor::invoke(Session& session, const Command& command, const resp::Request& request) {
  const int db = session.db;
  const std::uint64_t earlier_calls = counters_.of(command, CommandCounter::kCalls);
  const std::int64_t threshold = settings_->slowlog_log_slower_than;
  const bool sampled = command.has(kFast | kRunsQueue) && request.wire.size() <= kShortRequest &&
                       (threshold < 0 || threshold >= kMicrosBeyondQuickCommands) &&
                       earlier_calls >= kTimingInterval;

  if (sampled && earlier_calls % kTimingInterval != 0) {
    invoke_handler(session, command, request.args);
  } else {
    const auto start = std::chrono::steady_clock::now();
    invoke_handler(session, command, request.args);
    const std::chrono::nanoseconds took = std::chrono::steady_clock::now() - start;
    note_duration(session, command, request.args, took.count(), sampled ? kTimingInterval : 1);
  }
  counters_.of(command, CommandCounter::kCalls) += 1;
  record_effects(db, command, request.wire);
}

void Executor::note_duration(const Session& session, const Command& command, Args args,
                             std::int64_t nanoseconds, std::uint64_t calls_represented) {
  counters_.of(command, CommandCounter::kNanoseconds) +=
      static_cast<std::uint64_t>(nanoseconds) * calls_represented;
  const std::int64_t microseconds = nanoseconds / 1000;
  const std::int64_t threshold = settings_->slowlog_log_slower_than;
  if (threshold >= 0 && microseconds >= threshold && !command.has(kRunsQueue)) {
    instance_.slow_log.add(command, args, session, now_, microseconds,
                           static_cast<std::size_t>(settings_->slowlog_max_len));
  }
  if (microseconds >= kMicrosThatAgeTheClock) now_ = instance_.clock.now();
}

void Executor::invoke_handler(Session& session, const Command& command, Args args) {
  const std::size_t reply_start = session.reply.buffer().size();
  const auto fail = [&](std::string_view message) {
    if (!session.reply.overflowed()) session.reply.buffer().truncate(reply_start);
    counters_.of(command, CommandCounter::kFailed) += 1;
    reply_error(session, message);
  };

  txn_.select(session.db);
  Call call{command,    Arguments(args, command.is_subcommand ? 2 : 1),
            txn_,       session.reply,
            *settings_, session,
            instance_,  *this};
  try {
    if (session.interceptor) [[unlikely]] {
      session.interceptor(call);
    } else {
      command.handler(call);
    }
  } catch (const CommandError& error) {
    fail(error.what());
  } catch (const InvalidInput& error) {
    fail(std::string("ERR ") + error.what());
  }
}

void Executor::record_effects(int db, const Command& command, std::string_view wire) {
  store::Transaction::Effects& effects = txn_.effects();
  txn_.settle();
  if (command.has(kReadOnly)) {
    counters_[Counter::kKeyspaceHits] += effects.hits;
    counters_[Counter::kKeyspaceMisses] += effects.misses;
  }
  // The command found these keys missing, so on replay they must be gone before it runs.
  if (!effects.expired.empty()) record_expiries();

  if (substitute_count_ > 0) {
    records_.add(db, substitutes_.view(), std::exchange(substitute_count_, 0));
    substitutes_.clear();
    substitutes_.release_above(kSubstituteBytesKept);
  } else if (effects.changes > 0 && instance_.journal.recording()) {
    records_.add(db, wire);
  }
  counters_[Counter::kChanges] += effects.changes;
  effects.changes = effects.hits = effects.misses = 0;
}

void Executor::record_expiries() {
  auto& expired = txn_.effects().expired;
  counters_[Counter::kExpiredKeys] += expired.size();
  counters_[Counter::kChanges] += expired.size();
  if (instance_.journal.recording()) {
    for (const store::QualifiedKey& key : expired) records_.add_deletion(key.db, key.name);
  }
  expired.clear();
}

void Executor::append_records() {
  if (!records_.empty()) txn_.locks().stamp(records_.move_to(instance_.journal));
}

bool Call::logging() const { return instance.journal.recording(); }

void Call::log_as(Args record) {
  if (!logging()) return;
  resp::append_command(executor.substitutes_, record);
  ++executor.substitute_count_;
}

}  // namespace cardis::engine
