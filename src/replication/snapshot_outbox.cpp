#include "replication/snapshot_outbox.h"

#include <format>

#include "cardis/base/random.h"
#include "replication/errors.h"
#include "replication/protocol.h"

namespace cardis::replication {
namespace {

/// Well below the amount at which executors start to pause for a snapshot.
constexpr std::size_t kTolerableSnapshotBacklog = 8 * 1024 * 1024;
constexpr Millis kOutboxPollInterval = 5;

}  // namespace

SnapshotOutbox::SnapshotOutbox(engine::Instance& instance, ReplicaConnection& connection,
                               bool uses_end_mark)
    : instance_(instance),
      connection_(connection),
      most_held_(instance.config.current()->replica_output_limit),
      end_mark_(uses_end_mark ? random_hex(kEndMarkSize) : "") {
  if (uses_end_mark) hold(std::format("{}{}\r\n", kEndMarkPrefix, end_mark_));
}

void SnapshotOutbox::write(std::string_view bytes, FunctionRef<void()> check) {
  if (end_mark_.empty()) {
    if (held_bytes_ + bytes.size() <= most_held_) return hold(bytes);
    throw Refusal("ERR a snapshot above replica-output-limit needs REPLCONF capa eof");
  }
  while (!bytes.empty()) {
    check();
    const bool may_run_ahead = instance_.keyspace.snapshot_backlog() > kTolerableSnapshotBacklog &&
                               held_bytes_ + bytes.size() <= most_held_;
    const bool moved = send_some(bytes, may_run_ahead ? 0 : kOutboxPollInterval);
    if (!moved && may_run_ahead) return hold(bytes);
  }
}

void SnapshotOutbox::finish() {
  if (end_mark_.empty()) connection_.send(std::format("${}\r\n", held_bytes_));
  for (; !held_.empty(); held_.pop_front()) connection_.send(held_.front().view());
  connection_.send(end_mark_);
}

void SnapshotOutbox::hold(std::string_view bytes) {
  held_.emplace_back().append(bytes);
  held_bytes_ += bytes.size();
}

/// Sends some of what is held or, if nothing is, takes some from `bytes`. Returns whether any went.
bool SnapshotOutbox::send_some(std::string_view& bytes, Millis patience) {
  const std::size_t size =
      connection_.send_some(held_.empty() ? bytes : held_.front().view(), patience);
  if (held_.empty()) {
    bytes.remove_prefix(size);
  } else {
    held_.front().consume(size);
    held_bytes_ -= size;
    if (held_.front().empty()) held_.pop_front();
  }
  return size > 0;
}

}  // namespace cardis::replication
