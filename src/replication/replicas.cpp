#include "replication/replicas.h"

#include <algorithm>
#include <chrono>
#include <limits>
#include <system_error>
#include <utility>

#include "cardis/engine/error.h"
#include "replication/protocol.h"

namespace cardis::replication {
namespace {

/// Each takes a thread, and one of the file descriptors that clients are kept from using.
constexpr std::size_t kMostReplicas = 64;
constexpr Millis kReplicaTick = 100;
constexpr Millis kLongestFlush = 10'000;
constexpr Millis kNever = std::numeric_limits<Millis>::max();

constexpr std::string_view kPingCommand = "*1\r\n$4\r\nPING\r\n";
constexpr std::string_view kGetAckCommand = "*3\r\n$8\r\nREPLCONF\r\n$6\r\nGETACK\r\n$1\r\n*\r\n";
constexpr std::string_view kUnblocked =
    "UNBLOCKED force unblock from blocking operation, instance state changed (master -> replica?)";

std::int64_t count_at(const std::vector<ReplicaStatus>& replicas, Offset offset) {
  return std::ranges::count_if(replicas,
                               [&](const auto& one) { return one.acknowledged >= offset; });
}

void answer(const engine::Mailbox& mailbox, std::function<void(resp::Writer&)> write) {
  mailbox([write = std::move(write)](engine::Session& session) {
    write(session.reply);
    session.state = engine::SessionState::kRunning;
  });
}

}  // namespace

Replicas::Replicas(engine::Instance& instance, History& history)
    : source_(instance, history), timekeeper_([this] { keep_time(); }) {}

Replicas::~Replicas() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  wake_.notify_one();
  timekeeper_.join();
  for (Served& served : served_) served.sender->stop();
}

void Replicas::serve(engine::Session& session, Node::Request request, std::optional<Point> from) {
  Peer& peer = peer_of(session);
  std::list<Served> added(1);
  Served& served = added.front();
  served.sender = std::make_shared<Sender>(source_, session, request, std::move(from));

  const std::lock_guard lock(mutex_);
  if (served_.size() >= kMostReplicas) throw engine::CommandError("ERR too many replicas");
  try {
    served.thread = std::jthread([&served] {
      served.sender->run();
      served.finished = true;
    });
  } catch (const std::system_error&) {
    throw engine::CommandError("ERR no thread is left for a replica");
  }
  peer.sender = served.sender;
  session.status.kind = engine::ClientKind::kReplica;
  if (served_.empty()) pinged_at_ = steady_now();
  served_.splice(served_.end(), added);
  wake_.notify_one();
}

void Replicas::acknowledge(Sender& sender, Offset offset) {
  sender.acknowledge(offset);
  const std::lock_guard lock(mutex_);
  review();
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
  const Millis now = steady_now();
  const Millis deadline = timeout ? now + std::min(*timeout, kNever - now) : kNever;
  peer_of(session);
  waiters_.push_back({session.peer, session.mailbox, offset, replicas, deadline});
  session.state = engine::SessionState::kSuspended;
  if (deadline < next_tick_at_ || next_tick_at_ == kNever) wake_.notify_one();
}

void Replicas::dismiss_waiters() {
  const std::lock_guard lock(mutex_);
  for (const Waiter& waiter : std::exchange(waiters_, {})) {
    answer(waiter.mailbox, [](resp::Writer& reply) { reply.error(kUnblocked); });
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

void Replicas::keep_time() {
  std::unique_lock lock(mutex_);
  while (!closing_) {
    tick();
    if (served_.empty() && waiters_.empty()) {
      next_tick_at_ = kNever;
      wake_.wait(lock);
    } else {
      next_tick_at_ = steady_now() + kReplicaTick;
      for (const Waiter& waiter : waiters_)
        next_tick_at_ = std::min(next_tick_at_, waiter.deadline);
      wake_.wait_for(lock, std::chrono::milliseconds(next_tick_at_ - steady_now()));
    }
  }
}

void Replicas::tick() {
  served_.remove_if([](const Served& served) { return served.finished.load(); });
  for (const Served& served : served_) served.sender->check_on_replica();
  const Millis period = source_.instance.config.current()->repl_ping_replica_period * 1000;
  if (!served_.empty() && steady_now() - pinged_at_ >= period) {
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
    return (instance.clock.now() - replica.acknowledged_at) / 1000 <= most_lag;
  });

  const Millis now = steady_now();
  std::erase_if(waiters_, [&](const Waiter& waiter) {
    const std::int64_t count = count_at(replicas, waiter.offset);
    if (count < waiter.replicas && now < waiter.deadline) return waiter.peer.expired();
    answer(waiter.mailbox, [count](resp::Writer& reply) { reply.integer(count); });
    return true;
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
