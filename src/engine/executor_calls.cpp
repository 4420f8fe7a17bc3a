// Executor: calling a handler, timing it, and logging what it changed.

#include <chrono>
#include <string>
#include <utility>

#include "cardis/base/error.h"
#include "cardis/engine/executor.h"

namespace cardis::engine {
namespace {

/// Reading the clock costs as much as a quick command, so those are timed once in this many calls.
/// That needs a short request, and a slow-log threshold that such a command cannot reach.
constexpr std::uint64_t kTimingInterval = 61;
constexpr std::size_t kShortRequest = 1024;
constexpr std::int64_t kMicrosBeyondQuickCommands = 1000;
constexpr std::int64_t kMicrosThatAgeTheClock = 20;

constexpr std::size_t kSubstituteBytesKept = 64 * 1024;

}  // namespace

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
    invoke_timed(session, command, request.args, sampled ? kTimingInterval : 1);
  }
  counters_.of(command, CommandCounter::kCalls) += 1;
  record_effects(db, command, request.wire);
}

void Executor::invoke_timed(Session& session, const Command& command, Args args,
                            std::uint64_t calls_represented) {
  const auto start = std::chrono::steady_clock::now();
  invoke_handler(session, command, args);
  const std::int64_t nanoseconds =
      std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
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

[[gnu::always_inline]] inline void Executor::invoke_handler(Session& session,
                                                            const Command& command, Args args) {
  const std::size_t reply_start = session.reply.buffer().size();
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
    fail(session, command, reply_start, error.what());
  } catch (const InvalidInput& error) {
    fail(session, command, reply_start, std::string("ERR ") + error.what());
  }
}

void Executor::fail(Session& session, const Command& command, std::size_t reply_start,
                    std::string_view message) {
  session.reply.take_back(reply_start);
  counters_.of(command, CommandCounter::kFailed) += 1;
  reply_error(session, message);
}

[[gnu::always_inline]] inline void Executor::record_effects(int db, const Command& command,
                                                            std::string_view wire) {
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

bool Call::logging() const { return instance.journal.recording(); }

void Call::log_as(Args record) {
  if (!logging()) return;
  resp::append_command(executor.substitutes_, record);
  ++executor.substitute_count_;
}

}  // namespace cardis::engine
