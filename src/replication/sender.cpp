#include "replication/sender.h"

#include <array>
#include <chrono>
#include <format>

#include "cardis/base/log.h"
#include "replication/protocol.h"
#include "replication/snapshot_outbox.h"

namespace cardis::replication {
namespace {

/// The address that the replica announced, or else the host of "127.0.0.1:6379" or "[::1]:6379".
std::string host_of(const Introduction& replica, std::string_view address) {
  if (!replica.ip.empty()) return replica.ip;
  std::string_view host = address.substr(0, address.rfind(':'));
  if (host.starts_with('[')) host = host.substr(1, host.size() - 2);
  return std::string(host);
}

}  // namespace

Sender::Sender(Source& source, SyncRequest request, const engine::Session& ended,
               net::Stream stream, Buffer input)
    : source_(source),
      request_(std::move(request)),
      name_(std::format("{}:{}", host_of(request_.replica, ended.address), request_.replica.port)),
      listing_(source.instance.clients, engine::ClientKind::kReplica, stop_),
      connection_(std::in_place, source.instance, std::move(stream), std::move(input),
                  stop_.get_token(), [this](Offset offset) { acknowledge(offset); }),
      status_{.ip = host_of(request_.replica, ended.address),
              .port = request_.replica.port,
              .acknowledged_at = source.instance.clock.monotonic()} {
  engine::Session& listed = listing_.session;
  listed.id = ended.id;
  listed.connected_at = ended.connected_at;
  listed.address = ended.address;
  listed.local_address = ended.local_address;
  listed.socket = ended.socket;
  listed.labels = ended.copy_labels();
  listed.status.active_at = ended.status.active_at;
  listed.status.last_command = ended.status.last_command;
  listing_.show();
}

void Sender::run() {
  try {
    if (request_.replica.snapshot_only) {
      send_snapshot();
    } else {
      source_.history.check_available();
      if (!resume()) send_snapshot();
      send_stream();
    }
  } catch (const Refusal& refusal) {
    refuse(refusal);
  } catch (const std::exception& error) {
    log::warning("The link to the replica {} has ended: {}", name_, error.what());
  }
  stop();
  listing_.hide();
  tap_.reset();
  connection_.reset();
}

// Syncing ----------------------------------------------------------------------------------------

bool Sender::resume() {
  if (!request_.from) return false;
  tap_ = source_.history.tap_at(*request_.from, request_.replica.is_cardis);
  count(tap_ ? &SyncStatus::resumed : &SyncStatus::not_resumed);
  if (!tap_) return false;
  announced_ = true;
  set_state(ReplicaState::kOnline);
  connection_->send(request_.replica.takes_new_id ? "+CONTINUE " + tap_->point.id + "\r\n"
                                                  : "+CONTINUE\r\n");
  log::notice("The replica {} resumed at offset {}", name_, request_.from->offset);
  return true;
}

void Sender::send_snapshot() {
  const Introduction& replica = request_.replica;
  const bool is_screened = !replica.is_cardis && !replica.snapshot_only;
  if (is_screened) source_.own_keys.check();

  SnapshotOutbox outbox(source_.instance, *connection_, replica.takes_end_mark);
  std::unique_lock<std::mutex> frozen;
  std::string stream_db = "0";
  std::array<rdb::AuxField, 1> fields;
  std::atomic<bool> met_own_type = false;

  const auto on_turn = [&] {
    if (stop_.stop_requested()) throw LinkError("it left before its turn");
    if (replica.snapshot_only) return;
    auto lock = source_.history.freeze();
    source_.history.check_available();
    frozen = std::move(lock);
  };
  const auto at_instant = [&] {
    if (const auto lock = std::move(frozen)) {
      tap_ = source_.history.tap_at_instant();
      stream_db = std::to_string(tap_->db);
    }
    fields = {{{kStreamDbField, stream_db}}};
    return std::span<const rdb::AuxField>(fields);
  };
  const auto check = [&] {
    source_.persistence.check_interruption();
    check_backlog();
  };
  const auto write = [&](std::string_view bytes) {
    if (met_own_type) throw own_type_refusal("was given one during the sync");
    if (!announced_) announce_snapshot();
    outbox.write(bytes, check);
  };
  const auto inspect = [&](const types::Value& value) {
    if (is_screened && is_own_type(value)) met_own_type = true;
  };
  auto taken = source_.persistence.stream_snapshot({at_instant, write, inspect}, on_turn);
  while (taken.wait_for(std::chrono::milliseconds(kKeepaliveInterval)) !=
         std::future_status::ready) {
    keep_alive_until_announced();
  }
  taken.get();
  outbox.finish([this] { check_backlog(); });

  set_state(ReplicaState::kOnline);
  connection_->reset_silence();
  log::notice("Sent a snapshot to {}", name_);
  if (replica.takes_end_mark && !replica.snapshot_only) await_first_ack();
}

/// It must not throw, since the snapshot's hooks refer to its caller's variables.
void Sender::keep_alive_until_announced() {
  const std::lock_guard lock(handover_);
  if (announced_) return;
  try {
    connection_->listen(0);
    connection_->send_some("\n", 0);
  } catch (const LinkError&) {
    stop();
  }
}

void Sender::announce_snapshot() {
  // Like any reply, it may not leave before the writes that it shows are in the log.
  journal::Journal& journal = source_.instance.journal;
  journal.retry();
  if (journal.stuck()) throw Refusal(journal.refusal());
  {
    const std::lock_guard lock(handover_);
    announced_ = true;
  }
  set_state(ReplicaState::kReceivingSnapshot);
  count(&SyncStatus::full);
  if (!request_.is_psync) return;
  const Point point = tap_ ? tap_->point : source_.history.status().end;
  connection_->send(std::format("+FULLRESYNC {} {}\r\n", point.id, point.offset));
}

/// A replica looks for the end mark only at the end of what it has read.
void Sender::await_first_ack() {
  while (!has_acknowledged_) listen(kKeepaliveInterval);
}

void Sender::send_stream() {
  OwnWriteScreen screen;
  sent_ = tap_->point.offset;
  for (Millis listened_at = 0; !screen.stopped_by();) {
    const std::string_view read = tap_->reader->next([this] { connection_->wake(); });
    for (auto bytes = request_.replica.is_cardis ? read : screen.pass(read); !bytes.empty();) {
      const std::size_t size = connection_->send_some(bytes, kKeepaliveInterval);
      if (size == 0) listen(0);
      bytes.remove_prefix(size);
      sent_ += static_cast<Offset>(size);
    }
    if (read.empty() || steady_now() != listened_at) {
      listen(read.empty() ? kKeepaliveInterval : 0);
      listened_at = steady_now();
    }
  }
  source_.history.note_own_write(sent_ + 1);
  throw own_type_refusal("ran " + quote(*screen.stopped_by()));
}

/// Also drops a replica that is silent, or too far behind.
void Sender::listen(Millis patience) {
  connection_->listen(patience);
  if (request_.is_psync) connection_->check_silence();
  check_backlog();
}

void Sender::check_backlog() const {
  const std::string failure = tap_ ? tap_->reader->failure() : "";
  if (!failure.empty()) throw LinkError(failure);
}

void Sender::refuse(const Refusal& refusal) {
  const std::string_view reply = refusal.what();
  {
    const std::lock_guard lock(source_.syncs_mutex);
    if (std::exchange(source_.syncs.refusal, reply) != reply) {
      log::warning("Refusing the replica {}: {}", name_, reply);
    }
  }
  // Later on it would pass for data. The replica hears the reason when it next connects.
  if (announced_) return;
  try {
    connection_->send(std::format("-{}\r\n", reply));
  } catch (const LinkError& error) {
    log::verbose("The replica {} left before it could be told: {}", name_, error.what());
  }
}

// Status -----------------------------------------------------------------------------------------

void Sender::acknowledge(Offset offset) {
  has_acknowledged_ = true;
  listing_.session.status.active_at = source_.instance.clock.now();
  {
    const std::lock_guard lock(status_mutex_);
    status_.acknowledged = std::max(status_.acknowledged, offset);
    status_.acknowledged_at = source_.instance.clock.monotonic();
  }
  source_.on_acknowledgement();
}

std::optional<ReplicaStatus> Sender::status() const {
  if (stop_.stop_requested() || request_.replica.snapshot_only) return std::nullopt;
  const std::lock_guard lock(status_mutex_);
  return status_;
}

void Sender::set_state(ReplicaState state) {
  const std::lock_guard lock(status_mutex_);
  status_.state = state;
  status_.acknowledged_at = source_.instance.clock.monotonic();
}

void Sender::count(std::uint64_t SyncStatus::* counter) {
  const std::lock_guard lock(source_.syncs_mutex);
  ++(source_.syncs.*counter);
}

}  // namespace cardis::replication
