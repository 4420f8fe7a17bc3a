#include "cardis/engine/workers/worker.h"

#include <chrono>
#include <thread>

namespace cardis::engine {
namespace {

/// A write whose keys keep changing under it ends up running under their locks.
constexpr int kMostPinnedAttempts = 3;
/// A write with this many arguments would copy most pieces of a large value, and take far longer
/// than it holds its one stripe when it runs in place.
constexpr std::size_t kManyArguments = 1000;

bool is_write(const LongRequest& request) { return (request.flags() & kWrite) != 0; }

}  // namespace

Worker::Worker(Instance& instance, bool observes)
    : in_place_(instance, {.room_maker = &room_made_, .observes = observes}),
      live_(instance, observes ? unreported_tally(instance) : nullptr),
      scratch_keyspace_(instance.keyspace.database_count()),
      scratch_(instance, scratch_keyspace_, live_.tally) {
  if (observes) live_.txn.stop_marking_use();
}

void Worker::run(const LongRequest& request) {
  if (!is_write(request) && request.is_abandoned()) return;
  Session session(request.origin);
  const resp::Request words = request.request();
  bool done = false;
  if (request.command.keys.empty() && !request.command.has(kRunsQueue)) {
    run_roaming(request, session);
    done = true;
  }
  const bool pins =
      !is_write(request) || !request.command.keys.is_lone() || words.args.size() < kManyArguments;
  for (int attempt = 0; pins && !done && attempt < kMostPinnedAttempts; ++attempt) {
    done = run_pinned(request, session);
  }
  if (!done) {
    prepare(request, session);
    in_place_.execute(session, std::span(&words, 1));
  }

  const config::Settings& settings = *live_.settings;
  if (session.reply.overflowed() && !is_write(request) &&
      reply_limit(settings) < settings.client_output_limit) {
    session.reply = {};
    in_place_.reply_error(session, "OOM the reply would take more than 'maxmemory'.");
  }
  if (is_write(request)) live_.instance.journal.commit();
  request.finish(session);
}

void Worker::prepare(const LongRequest& request, Session& session) {
  const config::Settings& settings = live_.settings.refresh();
  request.prepare(session);
  session.reply.set_limit(reply_limit(settings));
  live_.tell_time();
}

/// For a read that walks the keyspace, which then locks one stripe at a time.
void Worker::run_roaming(const LongRequest& request, Session& session) {
  prepare(request, session);
  live_.txn.begin(live_.now, store::Mode::kReadOnly);
  Invoker(live_).invoke(session, request.command, request.request());
  session.observed = live_.txn.locks().observed();
  live_.txn.release();
}

/// Returns false, having changed nothing, if a write has to be tried again.
bool Worker::run_pinned(const LongRequest& request, Session& session) {
  std::optional<PinnedKeys> keys;
  if (!pin(request, session, keys)) return true;

  store::Transactor& txn = scratch_.txn;
  scratch_.settings.refresh();
  scratch_.limit_work(Workspace::kUnlimited);
  scratch_.now = live_.txn.now();
  txn.declare_all();
  txn.begin(scratch_.now);
  keys->copy_to(txn);
  txn.effects() = {};
  txn.publish_memory();
  if (!is_write(request)) txn.forbid_changes();
  Invoker(scratch_).invoke(session, request.command, request.request());

  txn.set_mode(store::Mode::kNeverExpire);
  const bool done = !is_write(request) || publish(request, session, *keys);
  keys->remove_from(txn);
  txn.release();
  return done;
}

/// Returns false if the request was refused.
bool Worker::pin(const LongRequest& request, Session& session, std::optional<PinnedKeys>& keys) {
  while (true) {
    prepare(request, session);
    keys.emplace(live_.instance.keyspace, request);
    if (!admit(request, session, *keys, 1)) return false;
    keys->pin(live_.txn);
    const bool may_go_on = !is_write(request) || keys->claim();
    scratch_.prepare_for_log(live_.logging());
    live_.record(request.db);  // of the keys that it found to have expired
    live_.append_records();
    session.observed = live_.txn.locks().observed();
    live_.txn.release();
    if (may_go_on) return true;
    keys.reset();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

bool Worker::publish(const LongRequest& request, Session& session, const PinnedKeys& keys) {
  journal::Records records = scratch_.take_records();
  if (!admit(request, session, keys, records.size())) return true;
  store::Transactor& txn = live_.txn;
  txn.set_mode(store::Mode::kNeverExpire);  // The write keeps the time at which it was pinned.
  const bool is_current = keys.are_current(txn) && live_.logging() == scratch_.logging();
  if (is_current) {
    keys.publish(scratch_.txn, txn);
    (*live_.tally)[Stat::kChanges] += std::exchange(txn.effects(), {}).changes;
    if (!records.empty()) txn.locks().stamp(records.move_to(live_.instance.journal));
    session.observed = txn.locks().observed();
  }
  txn.release();
  return is_current;
}

/// Locks the keys, or else replaces the reply with the reason why the request may not run.
bool Worker::admit(const LongRequest& request, Session& session, const PinnedKeys& keys,
                   std::size_t bytes) {
  const Flags flags = request.flags() & ~kDenyOom;
  Admission::Verdict verdict = admission_.before_locking(flags, bytes);
  keys.declare(live_.txn);
  live_.txn.begin(live_.now);
  live_.tell_time();
  live_.txn.set_time(live_.now);
  if (verdict) verdict = admission_.under_locks(session, flags);
  if (verdict) return true;
  live_.txn.release();
  request.prepare(session);
  in_place_.refuse(session, &request.command, verdict.error());
  return false;
}

}  // namespace cardis::engine
