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

SnapshotOutbox::SnapshotOutbox(engine::Instance& instance, Socket& socket, bool uses_end_mark)
    : instance_(instance),
      socket_(socket),
      most_held_(instance.config.current()->replica_output_limit),
      timeout_(instance.config.current()->repl_timeout * 1000),
      end_mark_(uses_end_mark ? random_hex(kEndMarkSize) : "") {
  if (uses_end_mark) hold(std::format("{}{}\r\n", kEndMarkPrefix, end_mark_));
}

void SnapshotOutbox::write(std::string_view bytes, FunctionRef<void()> check) {
  if (end_mark_.empty()) {
    if (held_bytes_ + bytes.size() <= most_held_) return hold(bytes);
    throw Refusal("ERR a snapshot above replica-output-limit needs REPLCONF capa eof");
  }
  for (Millis moved_at = steady_now(); !bytes.empty();) {
    check();
    const bool may_run_ahead = instance_.keyspace.snapshot_backlog() > kTolerableSnapshotBacklog &&
                               held_bytes_ + bytes.size() <= most_held_;
    if (send_some(bytes, may_run_ahead ? 0 : kOutboxPollInterval)) {
      moved_at = steady_now();
    } else if (may_run_ahead) {
      return hold(bytes);
    } else if (steady_now() - moved_at >= timeout_) {
      throw LinkError("it took nothing for repl-timeout");
    }
  }
}

void SnapshotOutbox::finish() {
  if (end_mark_.empty()) socket_.send(std::format("${}\r\n", held_bytes_), timeout_);
  for (; !held_.empty(); held_.pop_front()) socket_.send(held_.front().view(), timeout_);
  socket_.send(end_mark_, timeout_);
}

void SnapshotOutbox::hold(std::string_view bytes) {
  held_.emplace_back().append(bytes);
  held_bytes_ += bytes.size();
}

/// Sends some of what is held or, if nothing is, takes some from `bytes`. Returns whether any went.
bool SnapshotOutbox::send_some(std::string_view& bytes, Millis patience) {
  const std::size_t size =
      socket_.send_some(held_.empty() ? bytes : held_.front().view(), patience);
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
