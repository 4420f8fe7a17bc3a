#include "cardis/engine/invoker.h"

#include <chrono>

#include "cardis/base/error.h"
#include "cardis/engine/call.h"
#include "cardis/rdb/dump.h"

namespace cardis::engine {
namespace {

/// Reading the clock costs as much as a quick command, so those are timed once in this many calls.
/// That needs a short request, and a slow-log threshold that such a command cannot reach.
constexpr std::uint64_t kTimingInterval = 61;
constexpr std::size_t kShortRequest = 1024;
constexpr std::int64_t kMicrosBeyondQuickCommands = 1000;
constexpr std::int64_t kMicrosThatAgeTheClock = 20;

}  // namespace

void Invoker::invoke(Session& session, const Command& command, const resp::Request& request) {
  statistics::Tally& tally = *workspace_.tally;
  const int db = session.db;
  const std::uint64_t earlier_calls = tally[command.id, CommandStat::kCalls];
  const std::int64_t threshold = workspace_.settings->slowlog_log_slower_than;
  const bool sampled = command.has(kFast | kRunsQueue) && request.wire.size() <= kShortRequest &&
                       (threshold < 0 || threshold >= kMicrosBeyondQuickCommands) &&
                       earlier_calls >= kTimingInterval;
  if (sampled && earlier_calls % kTimingInterval != 0) {
    call_handler(session, command, request.args);
  } else {
    call_timed(session, command, request.args, sampled ? kTimingInterval : 1);
  }
  tally[command.id, CommandStat::kCalls] += 1;
  if (command.has(kReadOnly)) {
    tally[Stat::kKeyspaceHits] += workspace_.txn.effects().hits;
    tally[Stat::kKeyspaceMisses] += workspace_.txn.effects().misses;
  }
  workspace_.record(db, request.wire);
}

void Invoker::call_timed(Session& session, const Command& command, Args args,
                         std::uint64_t calls_represented) {
  const auto start = std::chrono::steady_clock::now();
  call_handler(session, command, args);
  const std::int64_t nanoseconds =
      std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
  (*workspace_.tally)[command.id, CommandStat::kNanoseconds] +=
      static_cast<std::uint64_t>(nanoseconds) * calls_represented;

  const std::int64_t microseconds = nanoseconds / 1000;
  const std::int64_t threshold = workspace_.settings->slowlog_log_slower_than;
  if (threshold >= 0 && microseconds >= threshold && !command.has(kRunsQueue)) {
    note_slow_call(session, command, args, microseconds);
  }
  if (microseconds >= kMicrosThatAgeTheClock) workspace_.tell_time();
}

[[gnu::always_inline]] inline void Invoker::call_handler(Session& session, const Command& command,
                                                         Args args) {
  const std::size_t reply_start = session.reply.buffer().size();
  workspace_.txn.select(session.db);
  Call call(*this, workspace_, session, command, args);
  try {
    if (session.interceptor) [[unlikely]] {
      session.interceptor(call);
    } else {
      command.handler(call);
    }
  } catch (const CommandError& error) {
    fail(call, reply_start, error.what());
  } catch (const InvalidInput& error) {
    fail(call, reply_start, std::string("ERR ") + error.what());
  }
}

void Invoker::fail(Call& call, std::size_t reply_start, std::string_view message) {
  call.reply.take_back(reply_start);
  (*workspace_.tally)[call.command.id, CommandStat::kFailed] += 1;
  if (workspace_.txn.effects().changes > 0 && call.logging()) log_outcome(call);
  reply_error(call.session, message);
}

/// A command that failed after it had changed something might not stop at the same point on replay.
/// So the log gets what its keys came to instead.
void Invoker::log_outcome(Call& call) {
  workspace_.drop_substitutes();
  call.txn.select(call.session.db);
  call.command.keys.for_each(call.args.all(), [&](std::string_view key, KeyRole role) {
    if (role == KeyRole::kRead && !call.command.has(kMayWrite)) return;
    const store::Entry* entry = call.txn.peek(key);
    if (entry == nullptr) return call.log_as({"DEL", key});
    Buffer payload;
    rdb::dump(payload, entry->value());
    const std::string deadline = std::to_string(entry->has_deadline() ? entry->deadline() : 0);
    call.log_as({"RESTORE", key, deadline, payload.view(), "REPLACE", "ABSTTL"});
  });
}

void Invoker::reply_error(Session& session, std::string_view message) {
  session.reply.error(message);
  (*workspace_.tally)[Stat::kErrorReplies] += 1;
  if (session.origin != Origin::kObserver) workspace_.instance.stats.count_error(message);
  if (session.on_error) session.on_error(message);
}

void Invoker::note_slow_call(const Session& session, const Command& command, Args args,
                             std::int64_t microseconds) {
  const std::size_t first_secret = command.has(kSecret) ? command.name_words() : args.size();
  workspace_.instance.slow_log.add({.time = workspace_.now,
                                    .microseconds = microseconds,
                                    .args = statistics::SlowLog::abridge(args, first_secret),
                                    .client_address = session.address,
                                    .client_name = session.copy_labels().name},
                                   static_cast<std::size_t>(workspace_.settings->slowlog_max_len));
}

}  // namespace cardis::engine
