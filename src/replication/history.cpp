#include "replication/history.h"

#include <algorithm>
#include <utility>

#include "cardis/base/random.h"
#include "cardis/store/stripe_locks.h"
#include "replication/errors.h"
#include "replication/protocol.h"

namespace cardis::replication {
namespace {

std::string new_stream_id() { return random_hex(40); }

}  // namespace

History::History(engine::Instance& instance, const std::optional<journal::StreamPosition>& loaded)
    : instance_(instance), id_(new_stream_id()) {
  const auto set_limits = [this](const config::Settings& settings) {
    backlog_->set_limits(settings.repl_backlog_size, settings.replica_output_limit);
  };
  set_limits(*instance_.config.current());
  subscription_ =
      instance_.config.add_listener([=](const auto&, const auto& after) { set_limits(after); });
  if (loaded) go_on_from(*loaded);
}

void History::go_on_from(const journal::StreamPosition& loaded) {
  if (!is_starting_point(loaded.id, loaded.offset) || loaded.db < 0 ||
      loaded.db >= instance_.keyspace.database_count()) {
    return;
  }
  const bool is_replica = instance_.config.current()->replicaof.has_value();
  restart({loaded.id, loaded.offset}, is_replica ? loaded.db : 0);
  if (is_replica) return;
  // The old stream may have gone further than these files, so no more is ever added to it.
  start_new_stream(new_stream_id(), true);
  attach_to_journal();
}

History::~History() { backlog_->detach(); }

HistoryStatus History::status() const {
  const std::lock_guard lock(mutex_);
  const auto backlog_start = active_ ? std::optional(backlog_->start()) : std::nullopt;
  return {{id_, backlog_->end()}, fork_, backlog_start};
}

std::optional<journal::StreamPosition> History::position() {
  const std::lock_guard lock(mutex_);
  return active_ && !has_skipped_ ? std::optional(cut_stream()) : std::nullopt;
}

/// After a cut the journal names its database again. A primary's stream, passed on, does not.
journal::StreamPosition History::cut_stream() {
  if (following_) return {id_, applied_, applied_db_};
  return {id_, backlog_->offset_of(instance_.journal.cut()), 0};
}

// Senders ----------------------------------------------------------------------------------------

void History::check_available() const {
  const std::lock_guard lock(mutex_);
  if (following_ && !link_up_) {
    throw Refusal("NOMASTERLINK Can't SYNC while not connected with my master");
  }
  if (following_ && has_skipped_) {
    throw Refusal("ERR this replica leaves out keys of its primary, so it can have no replicas");
  }
}

std::optional<History::Tap> History::tap_at(const Point& point, bool has_own_types) {
  const std::lock_guard lock(mutex_);
  const bool passed = point.id == id_
                          ? point.offset <= backlog_->end()
                          : fork_ && point.id == fork_->id && point.offset <= fork_->offset;
  if (!active_ || has_skipped_ || !passed) return std::nullopt;
  if (!has_own_types && point.offset < last_own_write_) return std::nullopt;
  auto reader = std::make_unique<Backlog::Reader>(*backlog_, point.offset);
  if (!reader->failure().empty()) return std::nullopt;
  return Tap{.point = {id_, point.offset}, .reader = std::move(reader)};
}

History::Tap History::tap_at_instant() {
  const std::lock_guard lock(mutex_);
  if (!following_ && !active_) attach_to_journal();
  const auto [id, offset, db] = cut_stream();
  return {{id, offset}, db, std::make_unique<Backlog::Reader>(*backlog_, offset)};
}

void History::note_own_write(Offset end) {
  const std::lock_guard lock(mutex_);
  last_own_write_ = std::max(last_own_write_, end);
}

// The follower -----------------------------------------------------------------------------------

void History::follow() {
  const auto frozen = freeze();
  if (instance_.is_replica.exchange(true)) return;
  store::StripeLocks locks(instance_.keyspace);
  locks.declare_all();
  locks.acquire();
  const journal::Position end = instance_.journal.switch_feed(nullptr);
  locks.release();
  instance_.journal.retry();
  backlog_->detach();
  if (instance_.journal.committed() < end) forget();

  const std::lock_guard lock(mutex_);
  following_ = true;
  applied_ = backlog_->end();
}

void History::lead() {
  const auto frozen = freeze();
  if (!instance_.is_replica) return;
  store::StripeLocks locks(instance_.keyspace);
  locks.declare_all();
  locks.acquire();

  const std::lock_guard lock(mutex_);
  start_new_stream(new_stream_id(), active_ && !has_skipped_);
  if (active_) attach_to_journal();
  following_ = has_skipped_ = false;
  applied_db_ = 0;
  instance_.is_replica = false;
}

std::optional<Point> History::resume_point() const {
  const std::lock_guard lock(mutex_);
  return active_ ? std::optional(Point{id_, backlog_->end()}) : std::nullopt;
}

int History::applied_db() const {
  const std::lock_guard lock(mutex_);
  return applied_db_;
}

void History::restart(const Point& point, int db) {
  const std::lock_guard lock(mutex_);
  backlog_->restart(point.offset);
  start_new_stream(point.id, false);
  active_ = true;
  has_skipped_ = false;
  last_own_write_ = 0;
  applied_ = point.offset;
  applied_db_ = db;
}

void History::continue_as(const std::string& id) {
  const std::lock_guard lock(mutex_);
  if (id != id_) start_new_stream(id, true);
}

void History::set_link_up(bool up) {
  const std::lock_guard lock(mutex_);
  link_up_ = up;
}

void History::note_applied(std::size_t bytes, int db) {
  const std::lock_guard lock(mutex_);
  applied_ += static_cast<Offset>(bytes);
  applied_db_ = db;
}

void History::note_skipping() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(has_skipped_, true)) return;
  backlog_->close_readers("this server has begun to leave out keys of its primary");
}

void History::forget() {
  const std::lock_guard lock(mutex_);
  start_new_stream(new_stream_id(), false);
  active_ = link_up_ = false;
}

/// Replicas are dropped, so that they learn the id as they reconnect.
void History::start_new_stream(std::string id, bool continues) {
  fork_ = continues ? std::optional(Point{id_, backlog_->end()}) : std::nullopt;
  id_ = std::move(id);
  backlog_->close_readers("the replication id has changed");
}

void History::attach_to_journal() {
  backlog_->attach(instance_.journal.switch_feed(backlog_));
  active_ = true;
}

}  // namespace cardis::replication
