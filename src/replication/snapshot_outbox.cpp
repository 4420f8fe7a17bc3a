#include "replication/snapshot_outbox.h"

#include <format>
#include <utility>

#include "cardis/base/random.h"
#include "replication/errors.h"
#include "replication/protocol.h"

namespace cardis::replication {
namespace {

/// Well below the amount at which executors start to pause for a snapshot.
constexpr std::size_t kTolerableSnapshotBacklog = 8 * 1024 * 1024;
constexpr Millis kOutboxPollInterval = 5;
/// For how long, in all, one snapshot waits for its replica while it could run ahead.
constexpr Millis kOutboxPatience = 1000;

/// The spool leaves room for a save, and for the log to grow meanwhile.
Spool make_spool(const engine::Instance& instance) {
  constexpr std::uint64_t kRoomForTheLog = 64 << 20;
  const auto settings = instance.config.current();
  return {settings->dir,
          {.disk_to_spare = instance.keyspace.memory_usage() + kRoomForTheLog,
           .memory = settings->replica_output_limit}};
}

}  // namespace

SnapshotOutbox::SnapshotOutbox(engine::Instance& instance, ReplicaConnection& connection,
                               bool uses_end_mark)
    : instance_(instance),
      connection_(connection),
      end_mark_(uses_end_mark ? random_hex(kEndMarkSize) : ""),
      header_(uses_end_mark ? std::format("{}{}\r\n", kEndMarkPrefix, end_mark_) : ""),
      spool_(make_spool(instance)) {}

void SnapshotOutbox::write(std::string_view bytes, FunctionRef<void()> check) {
  if (end_mark_.empty()) {
    if (spool_.push(bytes)) return;
    throw Refusal("ERR there is no room to hold the snapshot, so it needs REPLCONF capa eof");
  }
  connection_.send(std::exchange(header_, {}));
  while (!bytes.empty()) {
    check();
    if (send_some(bytes, 0)) continue;
    const bool is_pressed = waited_ >= kOutboxPatience ||
                            instance_.keyspace.snapshot_backlog() > kTolerableSnapshotBacklog;
    if (is_pressed && spool_.push(bytes)) return;
    const Millis began = steady_now();
    send_some(bytes, kOutboxPollInterval);
    waited_ += steady_now() - began;
  }
}

void SnapshotOutbox::finish(FunctionRef<void()> check) {
  if (end_mark_.empty()) connection_.send(std::format("${}\r\n", spool_.size()));
  for (std::string_view nothing; spool_.size() > 0; check()) send_some(nothing, kKeepaliveInterval);
  connection_.send(end_mark_);
}

/// Sends some of the spool or, if that is empty, takes some from `bytes`. Returns whether any went.
bool SnapshotOutbox::send_some(std::string_view& bytes, Millis patience) {
  const bool is_direct = spool_.size() == 0;
  const std::size_t size = connection_.send_some(is_direct ? bytes : spool_.front(), patience);
  is_direct ? bytes.remove_prefix(size) : spool_.consume(size);
  return size > 0;
}

}  // namespace cardis::replication
