#include "replication/replicas.h"

#include <algorithm>
#include <chrono>
#include <limits>
#include <system_error>
#include <utility>

#include "cardis/base/log.h"
#include "cardis/engine/error.h"
#include "replication/protocol.h"

namespace cardis::replication {
namespace {

/// Each takes a thread, and one of the file descriptors that clients are kept from using.
constexpr std::size_t kMostReplicas = 64;
constexpr Millis kReplicaTick = 100;
constexpr Millis kLongestFlush = 10'000;
/// A longer timeout never comes, and would overflow a deadline.
constexpr Millis kLongestTimeout = Millis{1} << 42;

constexpr std::string_view kPingCommand = "*1\r\n$4\r\nPING\r\n";
constexpr std::string_view kGetAckCommand = "*3\r\n$8\r\nREPLCONF\r\n$6\r\nGETACK\r\n$1\r\n*\r\n";
constexpr std::string_view kUnblocked =
    "UNBLOCKED force unblock from blocking operation, instance state changed (master -> replica?)";

std::int64_t count_at(const std::vector<ReplicaStatus>& replicas, Offset offset) {
  return std::ranges::count_if(replicas,
                               [&](const auto& one) { return one.acknowledged >= offset; });
}

}  // namespace

Replicas::Replicas(engine::Instance& instance, persistence::Persistence& persistence,
                   History& history)
    : source_{instance, persistence, history,
              [this] {
                const std::lock_guard lock(mutex_);
                review();
              }},
      timekeeper_([this](const std::stop_token& stop) { keep_time(stop); }) {}

Replicas::~Replicas() {
  timekeeper_ = {};
  dismiss_waiters();
  std::unique_lock lock(mutex_);
  const std::list<Served> leaving = std::move(served_);
  served_.clear();
  lock.unlock();  // A sender takes it to acknowledge.
  for (const Served& served : leaving) served.sender->stop();
}

void Replicas::serve(engine::Session& session, SyncRequest request) {
  const std::lock_guard lock(mutex_);
  if (served_.size() >= kMostReplicas) throw engine::CommandError("ERR too many replicas");
  session.state = engine::SessionState::kClosing;
  session.successor = [this, request = std::move(request)](const engine::Session& ended,
                                                           net::Stream stream, Buffer input) {
    try {
      start(std::make_unique<Sender>(source_, request, ended, std::move(stream), std::move(input)));
    } catch (const std::runtime_error& error) {
      log::warning("Cannot serve the replica at {}: {}", ended.address, error.what());
    }
  };
}

void Replicas::start(std::unique_ptr<Sender> sender) {
  std::list<Served> added(1);
  Served& served = added.front();
  served.sender = std::move(sender);
  const std::lock_guard lock(mutex_);
  served.thread = std::jthread([&served] {
    served.sender->run();
    served.finished = true;
  });
  if (served_.empty()) pinged_at_ = steady_now();
  served_.splice(served_.end(), added);
  wake_.notify_one();
}

void Replicas::wait(engine::Session& session, std::int64_t replicas,
                    std::optional<Millis> timeout) {
  Backlog& backlog = source_.history.backlog();
  const std::lock_guard lock(mutex_);
  if (source_.instance.is_replica) {
    throw engine::CommandError("ERR WAIT cannot be used with replica instances.");
  }
  // A write from before the stream began is in each replica's snapshot. Any offset above 0 says
  // that the replica has logged that.
  const Offset offset = std::max<Offset>(backlog.offset_of(source_.instance.journal.appended()), 1);
  const std::int64_t count = count_at(online(), offset);
  if (count >= replicas || session.queue.is_open()) return session.reply.integer(count);

  ask_for_acks(offset);
  std::optional<engine::Timeout> limit;
  if (timeout && *timeout < kLongestTimeout) {
    const auto answer = [this, offset](engine::Session& waiting) {
      const std::lock_guard relock(mutex_);
      waiting.reply.integer(count_at(online(), offset));
    };
    limit = {std::chrono::steady_clock::now() + std::chrono::milliseconds(*timeout), answer};
  }
  if (served_.empty() && waiters_.empty()) wake_.notify_one();
  waiters_.push_back(
      {session.suspend(engine::Awaited::kEvent, std::move(limit)), offset, replicas});
}

void Replicas::dismiss_waiters() {
  const std::lock_guard lock(mutex_);
  for (const Waiter& waiter : std::exchange(waiters_, {})) {
    waiter.ticket.resume([](engine::Session& session) { session.reply.error(kUnblocked); });
  }
  asked_for_ = 0;
}

void Replicas::flush() {
  source_.instance.journal.commit();
  const Offset end = source_.history.backlog().end();
  const auto is_behind = [&](const Served& served) {
    const auto replica = served.sender->status();
    return replica && replica->state == ReplicaState::kOnline && served.sender->sent() < end;
  };
  for (const Millis deadline = steady_now() + kLongestFlush; steady_now() < deadline;) {
    std::unique_lock lock(mutex_);
    if (std::ranges::none_of(served_, is_behind)) return;
    lock.unlock();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

std::vector<ReplicaStatus> Replicas::status() const {
  const std::lock_guard lock(mutex_);
  return listed();
}

SyncStatus Replicas::syncs() const {
  const std::lock_guard lock(source_.syncs_mutex);
  return source_.syncs;
}

void Replicas::keep_time(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    tick();
    wake_.wait(lock, stop, [this] { return !served_.empty() || !waiters_.empty(); });
    wake_.wait_for(lock, stop, std::chrono::milliseconds(kReplicaTick), [] { return false; });
  }
}

void Replicas::tick() {
  served_.remove_if([](const Served& served) { return served.finished.load(); });
  const Millis period = source_.instance.config.current()->repl_ping_replica_period * 1000;
  // A ping after the final save would put replicas beyond the place that a restart resumes from.
  if (!served_.empty() && steady_now() - pinged_at_ >= period &&
      !source_.persistence.is_stopping()) {
    source_.history.backlog().interject(kPingCommand);
    pinged_at_ = steady_now();
  }
  for (const Waiter& waiter : waiters_) ask_for_acks(waiter.offset);
  review();
}

void Replicas::ask_for_acks(Offset offset) {
  if (offset <= asked_for_ || served_.empty()) return;
  if (source_.history.backlog().interject(kGetAckCommand)) asked_for_ = offset;
}

/// Acts on what the replicas have acknowledged, and on the time.
void Replicas::review() {
  engine::Instance& instance = source_.instance;
  const std::vector<ReplicaStatus> replicas = online();
  const std::int64_t most_lag = instance.config.current()->min_replicas_max_lag;
  instance.good_replicas = std::ranges::count_if(replicas, [&](const ReplicaStatus& replica) {
    return (instance.clock.monotonic() - replica.acknowledged_at) / 1000 <= most_lag;
  });

  std::erase_if(waiters_, [&](const Waiter& waiter) {
    if (const std::int64_t count = count_at(replicas, waiter.offset); count >= waiter.replicas) {
      waiter.ticket.resume([count](engine::Session& session) { session.reply.integer(count); });
    }
    return waiter.ticket.is_spent();
  });
}

std::vector<ReplicaStatus> Replicas::listed() const {
  std::vector<ReplicaStatus> replicas;
  for (const Served& served : served_) {
    if (auto replica = served.sender->status()) replicas.push_back(std::move(*replica));
  }
  return replicas;
}

std::vector<ReplicaStatus> Replicas::online() const {
  std::vector<ReplicaStatus> replicas = listed();
  std::erase_if(replicas, [](const auto& one) { return one.state != ReplicaState::kOnline; });
  return replicas;
}

}  // namespace cardis::replication
