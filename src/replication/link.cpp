#include "replication/link.h"

#include <format>
#include <thread>
#include <utility>

#include "cardis/base/log.h"
#include "cardis/base/text.h"
#include "cardis/persistence/persistence.h"
#include "replication/errors.h"
#include "replication/keepalive.h"
#include "replication/protocol.h"
#include "replication/snapshot_receiver.h"

namespace cardis::replication {
namespace {

constexpr Millis kAckInterval = 1000;
/// How often the log is looked at while it holds up the stream or an acknowledgement.
constexpr Millis kLogPollInterval = 10;
constexpr std::size_t kLinkInputKept = 4 * 1024 * 1024;

std::string disk_error(const std::string& failure) {
  return "this replica cannot write its log: " + failure;
}

}  // namespace

Link::Link(engine::Instance& instance, persistence::Persistence& persistence, History& history,
           std::unique_ptr<Applier>& applier, const config::Endpoint& primary,
           const std::stop_source& stop, Reporter report)
    : instance_(instance),
      persistence_(persistence),
      history_(history),
      applier_(applier),
      stop_(stop.get_token()),
      report_(std::move(report)),
      stream_(primary, timeout(), stop_),
      listing_(instance.clients, engine::ClientKind::kPrimary, stop),
      heard_at_(steady_now()) {
  listing_.session.address = std::format("{}:{}", primary.host, primary.port);
  listing_.session.socket = stream_.descriptor();
  listing_.session.connected_at = instance_.clock.now();
}

Link::~Link() {
  history_.set_link_up(false);
  applier_->drop_unfinished();
}

void Link::run() {
  const Handshake::Outcome outcome = shake_hands();
  if (outcome.resumed) {
    history_.continue_as(outcome.point.id);
    log::notice("Resumed the stream of {} at offset {}", listing_.session.address,
                outcome.point.offset);
  } else {
    report_([](LinkStatus& status) { status.state = LinkState::kSyncing; });
    load_snapshot(outcome.point);
    heard_at_ = steady_now();
  }
  listing_.show();
  history_.set_link_up(true);
  report_progress();
  follow_stream();
}

Handshake::Outcome Link::shake_hands() {
  Handshake handshake(*instance_.config.current(), history_.resume_point());
  while (true) {
    Buffer output;
    if (const auto outcome = handshake.advance(input_, output)) return *outcome;
    stream_.send(output.view(), timeout());
    receive(timeout());
  }
}

/// The data that clients see is replaced only once all of the snapshot has been loaded and checked.
void Link::load_snapshot(const Point& point) {
  const Millis began = steady_now();
  Keepalive keepalive(stream_, input_);  // It outlasts the freeing of the old data, too.
  store::Keyspace loaded(instance_.keyspace.database_count());
  persistence::SkippedKeys skipped;
  int db = 0;
  {
    SnapshotReceiver receiver(loaded, skipped, instance_.config.current()->skip_unsupported_types);
    while (!receiver.receive(input_)) keepalive.receive(timeout());
    db = receiver.stream_db();
    log::notice("Loaded a snapshot of {} bytes from {} in {} ms", receiver.summary().size,
                listing_.session.address, steady_now() - began);
    for (const auto& [type, count] : receiver.summary().skipped) {
      log::warning("Left out as unsupported: {} ({})", type, count);
    }
  }
  persistence_.replace_data(loaded, [&] {
    history_.restart(point, db);
    if (skipped.any()) history_.note_skipping();
  });
  applier_ = std::make_unique<Applier>(instance_, db, std::move(skipped));
}

void Link::follow_stream() {
  while (true) {
    if (!input_.empty()) apply_input();
    acknowledge_if_due();
    receive(owes_ack_ ? kLogPollInterval : next_ack_at_ - steady_now());
  }
}

/// Nothing is read from the socket while the log fails, so the primary does the buffering.
void Link::apply_input() {
  journal::Journal& journal = instance_.journal;
  await_log([&] { return journal.admit(input_.size()) || awaits_first_rewrite(); });
  std::size_t size = 0;
  {
    const auto frozen = history_.freeze();
    try {
      size = applier_->apply(input_.view());
    } catch (const Divergence&) {
      history_.forget();
      throw;
    }
    history_.note_applied(size, applier_->db());
    if (applier_->skipped().any()) history_.note_skipping();
  }
  const auto advance = [&] { history_.backlog().append(input_.view().substr(0, size)); };
  try {
    journal.commit();
    await_log([&] { return journal.committed() >= journal.appended(); });
  } catch (const LinkError&) {
    advance();  // What was applied must not be asked for again. It stays unacknowledged.
    throw;
  }
  advance();
  input_.consume(size);
  input_.release_above(kLinkInputKept);
  owes_ack_ |= applier_->take_ack_request();
  report_progress();
}

void Link::await_log(FunctionRef<bool()> is_ready) {
  while (!is_ready()) {
    if (stop_.stop_requested()) throw LinkError("the connection was closed");
    if (const std::string failure = instance_.journal.failure(); !failure.empty()) {
      report_stall(failure);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(kLogPollInterval));
    heard_at_ = steady_now();
  }
}

/// After a full sync, the stream is applied while the log is written anew.
bool Link::awaits_first_rewrite() const {
  return instance_.config.current()->appendonly && !persistence_.status().logging;
}

/// Until the data is in the log, the last offset that was is repeated, which keeps the link alive.
void Link::acknowledge_if_due() {
  const Millis now = steady_now();
  if (!owes_ack_ && now < next_ack_at_) return;
  if (!awaits_first_rewrite() && instance_.journal.committed() >= instance_.journal.appended()) {
    acknowledged_ = history_.backlog().end();
    owes_ack_ = false;
  } else if (now < next_ack_at_) {
    return;
  }
  Buffer ack;
  resp::append_command(ack, {"REPLCONF", "ACK", std::to_string(acknowledged_)});
  stream_.send(ack.view(), timeout());
  next_ack_at_ = now + kAckInterval;
  review_disk();
}

void Link::receive(Millis patience) {
  if (stream_.receive_some(input_, patience) > 0) {
    heard_at_ = steady_now();
  } else if (steady_now() - heard_at_ >= timeout()) {
    throw LinkError("it sent nothing for repl-timeout");
  }
}

void Link::report_progress() {
  const Millis now = instance_.clock.monotonic();
  listing_.session.status.active_at = instance_.clock.now();
  listing_.session.status.db = applier_->db();
  report_([&](LinkStatus& status) {
    status.state = LinkState::kConnected;
    status.error = disk_trouble_;
    status.heard_at = now;
    status.skipped_keys = applier_->skipped().keys();
    status.skipped_commands = applier_->skipped().commands();
  });
}

/// The link counts as down, since the data is falling behind, until report_progress().
void Link::report_stall(const std::string& failure) {
  report_([&](LinkStatus& status) {
    if (std::exchange(status.state, LinkState::kWaiting) == LinkState::kConnected) {
      status.down_since = instance_.clock.monotonic();
      log::warning("Replication waits until the log can be written: {}", failure);
    }
    status.error = disk_error(failure);
  });
}

void Link::review_disk() {
  const std::string failure =
      awaits_first_rewrite() ? persistence_.status().rewrites.failure : instance_.journal.failure();
  std::string trouble = failure.empty() ? "" : disk_error(failure);
  if (trouble == disk_trouble_) return;
  disk_trouble_ = std::move(trouble);
  report_([&](LinkStatus& status) { status.error = disk_trouble_; });
}

Millis Link::timeout() const { return instance_.config.current()->repl_timeout * 1000; }

}  // namespace cardis::replication
