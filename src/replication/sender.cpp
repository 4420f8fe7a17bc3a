#include "replication/sender.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <format>
#include <utility>

#include "cardis/base/log.h"
#include "cardis/engine/error.h"
#include "cardis/engine/persistence.h"
#include "replication/protocol.h"
#include "replication/snapshot_outbox.h"

namespace cardis::replication {
namespace {

constexpr Millis kKeepaliveInterval = 500;

int share_socket(const engine::Session& session) {
  const int descriptor = ::fcntl(session.socket, F_DUPFD_CLOEXEC, 0);
  if (descriptor < 0) throw engine::CommandError("ERR no file descriptor is left for a replica");
  return descriptor;
}

/// Takes the host out of "127.0.0.1:6379" or "[::1]:6379".
std::string host_of(std::string_view address) {
  std::string_view host = address.substr(0, address.rfind(':'));
  if (host.starts_with('[')) host = host.substr(1, host.size() - 2);
  return std::string(host);
}

}  // namespace

Sender::Sender(Source& source, const engine::Session& session, Node::Request request,
               std::optional<Point> from)
    : source_(source),
      replica_(session.peer->introduction),
      name_(std::format("{}:{}", replica_.ip.empty() ? host_of(session.address) : replica_.ip,
                        replica_.port)),
      request_(request),
      from_(std::move(from)),
      socket_(share_socket(session), stop_.get_token()),
      session_(&session),
      status_{.ip = name_.substr(0, name_.rfind(':')),
              .port = replica_.port,
              .acknowledged_at = source.instance.clock.now()},
      kept_alive_at_(steady_now()) {}

void Sender::run() {
  try {
    if (replica_.snapshot_only) {
      send_snapshot();
    } else {
      source_.history.check_available();
      if (!resume()) send_snapshot();
      send_stream();
    }
  } catch (const Refusal& refusal) {
    refuse(refusal);
  } catch (const std::runtime_error& error) {
    drop(error.what());
  }
  stop();
  set_tap(std::nullopt);
}

// Syncing ----------------------------------------------------------------------------------------

bool Sender::resume() {
  if (!from_) return false;
  set_tap(source_.history.tap_at(*from_, replica_.is_cardis));
  count(tap_ ? &SyncStatus::resumed : &SyncStatus::not_resumed);
  if (!tap_) return false;
  set_state(ReplicaState::kOnline);
  socket_.send(replica_.takes_new_id ? "+CONTINUE " + tap_->point.id + "\r\n" : "+CONTINUE\r\n",
               timeout());
  log::notice("The replica {} resumed at offset {}", name_, from_->offset);
  return true;
}

void Sender::send_snapshot() {
  const bool is_screened = !replica_.is_cardis && !replica_.snapshot_only;
  if (is_screened) source_.own_keys.check();
  engine::Persistence& persistence = *source_.instance.persistence;
  SnapshotOutbox outbox(source_.instance, socket_, replica_.takes_end_mark);
  std::unique_lock<std::mutex> frozen;
  std::string stream_db = "0";
  std::array<rdb::AuxField, 1> fields;
  std::atomic<bool> met_own_type = false;
  bool announced = false;

  const auto on_turn = [&] {
    if (stopped()) throw LinkError("it left before its turn");
    if (replica_.snapshot_only) return;
    auto lock = source_.history.freeze();
    source_.history.check_available();
    frozen = std::move(lock);
  };
  const auto at_instant = [&] {
    if (const auto lock = std::move(frozen)) {
      set_tap(source_.history.tap_at_instant());
      stream_db = std::to_string(tap_->db);
    }
    fields = {{{kStreamDbField, stream_db}}};
    return std::span<const rdb::AuxField>(fields);
  };
  const auto write = [&](std::string_view bytes) {
    if (met_own_type) throw own_type_refusal("was given one during the sync");
    if (!std::exchange(announced, true)) announce_snapshot();
    outbox.write(bytes, [&] { persistence.check_interruption(); });
  };
  const auto inspect = [&](const types::Value& value) {
    if (is_screened && is_own_type(value)) met_own_type = true;
  };
  persistence.stream_snapshot({at_instant, write, inspect}, on_turn);
  outbox.finish();
  set_state(ReplicaState::kOnline);
  log::notice("Sent a snapshot to {}", name_);
  if (replica_.takes_end_mark && !replica_.snapshot_only) await_first_ack();
}

void Sender::announce_snapshot() {
  // Like any reply, it may not leave before the writes that it shows are in the log.
  journal::Journal& journal = source_.instance.journal;
  journal.retry();
  if (journal.stuck()) throw Refusal(journal.refusal());

  set_state(ReplicaState::kReceivingSnapshot);
  count(&SyncStatus::full);
  if (request_ == Node::Request::kSync) return;
  const Point point = tap_ ? tap_->point : source_.history.status().end;
  socket_.send(std::format("+FULLRESYNC {} {}\r\n", point.id, point.offset), timeout());
}

/// A replica looks for the end mark only at the end of what it has read.
void Sender::await_first_ack() {
  std::unique_lock lock(mutex_);
  acknowledged_.wait(lock, stop_.get_token(), [&] { return has_acknowledged_; });
}

void Sender::send_stream() {
  Backlog::Reader& reader = *tap_->reader;
  const std::stop_callback on_stop(stop_.get_token(), [&] { reader.close("it was stopped"); });
  OwnWriteScreen screen;
  sent_ = tap_->point.offset;
  while (!screen.stopped_by()) {
    const std::string_view bytes = replica_.is_cardis ? reader.next() : screen.pass(reader.next());
    socket_.send(bytes, timeout());
    sent_ += std::ssize(bytes);
  }
  source_.history.note_own_write(sent_ + 1);
  throw own_type_refusal("ran " + quote(*screen.stopped_by()));
}

// Ending -----------------------------------------------------------------------------------------

void Sender::refuse(const Refusal& refusal) {
  const std::string_view reply = refusal.what();
  {
    const std::lock_guard lock(source_.syncs_mutex);
    if (std::exchange(source_.syncs.refusal, reply) != reply) {
      log::warning("Refusing the replica {}: {}", name_, reply);
    }
  }
  try {
    const std::lock_guard lock(mutex_);
    // Later on it would pass for data. The replica hears the reason when it next connects.
    if (status_.state != ReplicaState::kAwaitingSnapshot) return;
    socket_.send(std::format("-{}\r\n", reply), 0);
  } catch (const LinkError& error) {
    drop(error.what());
  }
}

void Sender::drop(std::string_view reason) {
  if (stop_.request_stop()) log::warning("Dropping the replica {}: {}", name_, reason);
}

void Sender::orphan() {
  if (stop_.request_stop()) log::notice("The connection from the replica {} has ended", name_);
  const std::lock_guard lock(mutex_);
  session_ = nullptr;
}

// Status -----------------------------------------------------------------------------------------

void Sender::acknowledge(Offset offset) {
  const std::lock_guard lock(mutex_);
  status_.acknowledged = std::max(status_.acknowledged, offset);
  status_.acknowledged_at = source_.instance.clock.now();
  if (!std::exchange(has_acknowledged_, true)) acknowledged_.notify_one();
}

void Sender::check_on_replica() {
  try {
    const std::lock_guard lock(mutex_);
    if (session_ == nullptr) return;
    if (const std::string failure = tap_ ? tap_->reader->failure() : ""; !failure.empty()) {
      throw LinkError(failure);
    }
    if (status_.state == ReplicaState::kAwaitingSnapshot) {
      if (steady_now() - kept_alive_at_ < kKeepaliveInterval) return;
      kept_alive_at_ = steady_now();
      socket_.send_some("\n", 0);
    } else if (status_.state == ReplicaState::kOnline && request_ == Node::Request::kPsync) {
      // A Redis replica sends blank lines while it loads a snapshot.
      const Millis heard_at = std::max(status_.acknowledged_at, session_->status.active_at.get());
      if (source_.instance.clock.now() - heard_at > timeout() + 1000) {
        throw LinkError("it sent nothing for repl-timeout");
      }
    }
  } catch (const LinkError& error) {
    drop(error.what());
  }
}

std::optional<ReplicaStatus> Sender::status() const {
  if (stopped() || replica_.snapshot_only) return std::nullopt;
  const std::lock_guard lock(mutex_);
  return status_;
}

void Sender::set_state(ReplicaState state) {
  const std::lock_guard lock(mutex_);
  status_.state = state;
  status_.acknowledged_at = source_.instance.clock.now();
}

void Sender::set_tap(std::optional<History::Tap> tap) {
  const std::lock_guard lock(mutex_);
  tap_ = std::move(tap);
}

void Sender::count(std::uint64_t SyncStatus::* counter) {
  const std::lock_guard lock(source_.syncs_mutex);
  ++(source_.syncs.*counter);
}

Millis Sender::timeout() const { return source_.instance.config.current()->repl_timeout * 1000; }

}  // namespace cardis::replication
