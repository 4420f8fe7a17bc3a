#include "engine/persistence/replay.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cardis/engine/snapshots.h"
#include "cardis/resp/reply.h"

namespace cardis::engine {
namespace {

constexpr std::string_view kSkipAdvice =
    "; `--skip-unsupported-types yes` loads the rest and keeps a copy of the original";

/// The first error in a reply, or in one of the replies to EXEC.
std::optional<std::string_view> first_error(const resp::Reply& reply) {
  // PFADD can change a corrupt sketch before it finds the fault, so it is logged and fails again.
  if (reply.is_error() && !reply.text.starts_with("INVALIDOBJ")) return reply.text;
  for (const resp::Reply& element : reply.elements) {
    if (const auto error = first_error(element)) return error;
  }
  return std::nullopt;
}

}  // namespace

rdb::OnUnsupported unsupported_policy(const config::Settings& settings) {
  return settings.skip_unsupported_types ? rdb::OnUnsupported::kSkip : rdb::OnUnsupported::kFail;
}

Replayer::Replayer(Instance& instance, FileSystem& files, FaultHandler on_fault)
    : instance_(instance),
      files_(files),
      on_fault_(std::move(on_fault)),
      executor_(instance),
      skip_unsupported_(executor_.settings().skip_unsupported_types) {}

void Replayer::report(std::string_view cause) const {
  on_fault_(fmt::format("cannot load {}: {}", path_, cause));
}

std::size_t Replayer::offset_of(const resp::Request& request) const {
  return static_cast<std::size_t>(request.wire.data() - file_->bytes().data());
}

Replayed Replayer::load_snapshot_file(const std::string& path) {
  path_ = path;
  file_ = files_.map(path_);
  load(instance_.clock.now());
  return std::exchange(found_, {});
}

std::optional<std::size_t> Replayer::load(std::optional<Millis> now) {
  const auto policy = unsupported_policy(executor_.settings());
  try {
    rdb::ReadSummary summary =
        load_snapshot(file_->bytes(), instance_.keyspace, {policy, now, file_.get()});
    found_.skipped = std::move(summary.skipped);
    return summary.size;
  } catch (const rdb::UnsupportedType& error) {
    report(std::string(error.what()).append(kSkipAdvice));
  } catch (const rdb::ReadError& error) {
    report(error.what());
  }
  return std::nullopt;
}

Replayed Replayer::replay_log(const journal::LogDirectory& log, const journal::Manifest& manifest) {
  std::optional<std::uint64_t> previous_size;
  for (const journal::Manifest::Part& part : manifest.parts()) {
    const bool is_base = part == manifest.base;
    const std::uint64_t size = files_.size(log.path_of(part)).value_or(0);
    // A crash tears only the file being appended to. The next may be listed already, but is empty.
    if (found_.torn_tail && (size > 0 || (manifest.base && part == manifest.increments[0]))) {
      report(fmt::format("it is cut short (at offset {})", found_.torn_tail->offset));
      found_.torn_tail.reset();
    }
    if (size == 0 && !part.name.ends_with(".rdb")) {
      if (!is_base) previous_size = previous_size.value_or(0);
      continue;
    }
    path_ = log.path_of(part);
    replay_file(is_base, part.name.ends_with(".rdb"), previous_size);
    if (!is_base) previous_size = size;
  }
  return std::exchange(found_, {});
}

void Replayer::replay_file(bool is_base, bool is_snapshot,
                           std::optional<std::uint64_t> previous_size) {
  file_ = files_.map(path_);
  std::optional<std::size_t> start = 0;
  if (is_base && (is_snapshot || rdb::starts_with_snapshot(file_->bytes()))) {
    start = load(std::nullopt);
    if (!start) return;
  }

  journal::LogReader reader(file_->bytes(), *start, previous_size);
  Session session(Origin::kReplay);
  replay_commands(reader, session);
  executor_.reset(session);
  if (reader.offset() < file_->bytes().size()) {
    found_.torn_tail = {path_, reader.offset(), file_->bytes().size() - reader.offset()};
  }
}

void Replayer::replay_commands(journal::LogReader& reader, Session& session) {
  while (true) {
    try {
      const auto batch = reader.next();
      if (batch.empty()) return;
      found_.commands += batch.size();
      found_.ends_bare = reader.bare();
      execute(batch, session);
      file_->done_before(reader.offset());
    } catch (const journal::Damage& damage) {
      report(damage.what());
      session.db = reader.skip_damage().value_or(0) % instance_.keyspace.database_count();
    }
  }
}

void Replayer::execute(std::span<const resp::Request> batch, Session& session) {
  if (skip_unsupported_ && batch.size() > 1) {
    for (const resp::Request& request : batch) execute({&request, 1}, session);
    return;
  }
  // Left in, an unknown command would take the rest of its transaction with it.
  if (skip_unsupported_ && instance_.commands.identify(batch[0].args) == nullptr) {
    ++found_.skipped[quote(to_upper(batch[0].args[0].substr(0, 64))) + " command"];
    return;
  }
  const std::size_t done = executor_.execute(session, batch);
  if (session.state != SessionState::kRunning) {
    report(fmt::format("a command closes the stream (at offset {})", offset_of(batch[done - 1])));
    session.state = SessionState::kRunning;
  }
  if (!session.last_error.empty()) report_errors(batch, session);
  session.reply.buffer().clear();
}

void Replayer::report_errors(std::span<const resp::Request> batch, Session& session) {
  session.last_error.clear();
  std::string_view replies = session.reply.buffer().view();
  for (const resp::Request& request : batch) {
    const auto reply = resp::take_reply(replies);
    const auto error = reply ? first_error(*reply) : std::nullopt;
    if (!error) continue;
    const bool unknown = instance_.commands.identify(request.args) == nullptr;
    // With keys left out, commands that use them fail too.
    if (skip_unsupported_ && !found_.skipped.empty()) {
      ++found_.skipped["failed command"];
    } else {
      report(fmt::format("a command fails with {} (at offset {}){}", quote(*error),
                         offset_of(request), unknown ? kSkipAdvice : ""));
    }
  }
}

}  // namespace cardis::engine
