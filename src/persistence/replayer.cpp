#include "cardis/persistence/replayer.h"

#include <expected>
#include <format>
#include <utility>

#include "cardis/base/error.h"
#include "cardis/base/text.h"

namespace cardis::persistence {

Replayer::Replayer(engine::Instance& instance, Source source, int db, SkippedKeys skipped)
    : commands_(instance.commands),
      source_(source),
      executor_(instance),
      skipped_(std::move(skipped)) {
  session_.db = db;
  session_.interceptor = [this](engine::Call& call) { intercept(call); };
  session_.on_error = [this](std::string_view message) { note_error(message); };
  for (const engine::Command& row : commands_.rows()) treatments_.push_back(treatment_of(row));
}

Replayer::Treatment Replayer::treatment_of(const engine::Command& command) {
  const std::string_view name = command.name;
  if (name == "ping" || name == "replconf" || name == "function|flush") return Treatment::kIgnore;
  // A log or a primary may change the data, but not configure or stop this server.
  const bool belongs = command.has(engine::kWrite | engine::kMayWrite) || name == "multi" ||
                       name == "exec" || name == "select" || name == "publish";
  return belongs ? Treatment::kRun : Treatment::kLacking;
}

Replayer::Treatment Replayer::treatment_of(resp::Args args) const {
  if (args.empty()) return Treatment::kIgnore;
  const engine::Command* command = commands_.resolve(args);
  return command != nullptr ? treatments_[command->id] : Treatment::kLacking;
}

std::expected<void, Replayer::Fault> Replayer::run(std::span<const resp::Request> batch) {
  constexpr std::size_t kReplyBytesKept = 64 * 1024;
  may_skip_ = executor_.settings().skip_unsupported_types;
  std::size_t next = 0;
  while (next < batch.size() && !fault_) {
    // Commands go to the executor in runs, so that their cache misses overlap.
    std::size_t end = next;
    while (!may_skip_ && end < batch.size() && treatment_of(batch[end].args) == Treatment::kRun) {
      ++end;
    }
    if (end > next) {
      next += executor_.execute(session_, batch.subspan(next, end - next));
      continue;
    }
    const resp::Request& request = batch[next++];
    const Treatment treatment = treatment_of(request.args);
    if (treatment == Treatment::kRun) run_skipping(request);
    if (treatment == Treatment::kLacking) replace_lacking(request.args);
  }
  session_.reply.buffer().clear();
  session_.reply.buffer().release_above(kReplyBytesKept);
  if (!fault_) return {};
  session_.state = engine::SessionState::kRunning;
  fault_->index = next - 1;
  return std::unexpected(*std::exchange(fault_, std::nullopt));
}

void Replayer::run_skipping(const resp::Request& request) {
  const engine::Command& command = *commands_.resolve(request.args);
  if (const auto words = SkippedKeys::without_condition(command, request.args)) {
    return executor_.execute(session_, *words);
  }
  executor_.execute(session_, std::span(&request, 1));
}

void Replayer::replace_lacking(resp::Args args) {
  auto stand_in = SkippedKeys::stand_in_for(args);
  const bool is_a_modules = is_module_command(args[0]) && commands_.identify(args) == nullptr;
  if (source_ == Source::kLog && is_a_modules) stand_in.emplace();
  if (stand_in && may_skip_) {
    skipped_.note_command(args[0]);
    if (!stand_in->empty()) executor_.execute(session_, *stand_in);
    return;
  }
  fault_ = {.cause = std::format("Cardis cannot apply the command {}{}", quote_command(args[0]),
                                 may_skip_ ? ", and skipping it could leave wrong values" : ""),
            .skippable = stand_in.has_value()};
}

void Replayer::intercept(engine::Call& call) {
  // What is left of a primary's transaction may build on the command that failed. Salvage of a log
  // takes all that it can get.
  if (fault_ && source_ == Source::kPrimary) return;
  running_ = call.command.name;
  if (!may_skip_) return call.command.handler(call);
  try {
    skipped_.run(call);
  } catch (const InvalidInput&) {
    // It is a module's command with the name of one of ours, on a key that was left out.
    if (source_ != Source::kLog || !skipped_.any() || !is_module_command(running_)) throw;
    skipped_.note_command(running_);
  }
}

void Replayer::note_error(std::string_view message) {
  // Logs from the first release hold the PFADDs that changed a damaged sketch before they met the
  // damage, and those meet it again.
  if (fault_ || message.starts_with("INVALIDOBJ")) return;
  fault_ = {.cause = std::format("the command {} fails with {}", quote_command(running_),
                                 quote(message))};
  session_.state = engine::SessionState::kClosing;  // which ends the executor's batch
}

}  // namespace cardis::persistence
