#include "engine/persistence/replay.h"

#include <algorithm>
#include <format>
#include <utility>

#include "cardis/engine/snapshots.h"
#include "cardis/resp/reply.h"

namespace cardis::engine {
namespace {

constexpr std::string_view kSkipAdvice =
    "; `--skip-unsupported-types yes` loads the rest and keeps a copy of the original";

std::string name_in_log(Args command) { return quote(to_upper(command[0].substr(0, 64))); }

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
  on_fault_(std::format("cannot load {}: {}", path_, cause));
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
        load_snapshot(file_->bytes(), instance_.keyspace, {policy, now, file_.get(), &omissions_});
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
      report(std::format("it is cut short (at offset {})", found_.torn_tail->offset));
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
  if (skip_unsupported_) session.interceptor = [this](Call& call) { run_with_omissions(call); };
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
  if (skip_unsupported_) {
    for (const resp::Request& request : batch) execute_or_omit(request, session);
  } else {
    check_replies(batch.first(executor_.execute(session, batch)), session);
  }
}

void Replayer::execute_or_omit(const resp::Request& request, Session& session) {
  const Args args = request.args;
  const Command* command = instance_.commands.resolve(args);
  if (const auto words = command ? Omissions::without_condition(*command, args) : std::nullopt) {
    executor_.execute(session, *words);
  } else if (instance_.commands.identify(args) != nullptr) {
    executor_.execute(session, std::span(&request, 1));
  } else if (const auto stand_in = Omissions::stand_in_for(args)) {
    count_skipped(args);
    if (!stand_in->empty()) executor_.execute(session, *stand_in);
  } else if (is_module_command(args[0])) {
    count_skipped(args);
  } else {
    report(std::format(
        "skipping the command {} could leave wrong values in other keys (at offset {}); start "
        "from a snapshot, or have the server that wrote the log rewrite it",
        name_in_log(args), offset_of(request)));
  }
  check_replies({&request, 1}, session);
}

void Replayer::run_with_omissions(Call& call) {
  const std::size_t reply_start = call.reply.buffer().size();
  try {
    omissions_.run(call);
  } catch (const InvalidInput&) {
    // It is a module's command with the name of one of ours, on a key that was left out.
    if (!omissions_.any() || !is_module_command(call.command.name)) throw;
  }
  if (call.reply.buffer().size() > reply_start) return;
  count_skipped(call.args.all());
  call.reply.ok();
}

void Replayer::count_skipped(Args command) {
  omissions_.note_command();
  ++found_.skipped[name_in_log(command) + " command"];
}

/// `batch` holds the requests that have just run.
void Replayer::check_replies(std::span<const resp::Request> batch, Session& session) {
  if (session.state != SessionState::kRunning) {
    report(std::format("a command closes the stream (at offset {})", offset_of(batch.back())));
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
    report(std::format("a command fails with {} (at offset {}){}", quote(*error),
                       offset_of(request), unknown ? kSkipAdvice : ""));
  }
}

}  // namespace cardis::engine
