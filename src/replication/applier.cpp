#include "replication/applier.h"

#include <algorithm>
#include <format>

#include "cardis/base/error.h"
#include "cardis/base/text.h"
#include "replication/errors.h"

namespace cardis::replication {
namespace {

constexpr std::size_t kReplyBytesKept = 64 * 1024;

std::string name_of(resp::Args args) { return quote(to_upper(args[0].substr(0, 64))); }

}  // namespace

Applier::Applier(engine::Instance& instance, int db, engine::Omissions omissions)
    : instance_(instance), executor_(instance), omissions_(std::move(omissions)) {
  session_.db = db;
  session_.interceptor = [this](engine::Call& call) { intercept(call); };
  for (const engine::Command& row : instance.commands.rows()) {
    treatments_.push_back(treatment_of(row));
  }
}

Applier::~Applier() { executor_.reset(session_); }

Applier::Treatment Applier::treatment_of(const engine::Command& command) {
  const std::string_view name = command.name;
  if (name == "multi") return Treatment::kOpen;
  if (name == "exec") return Treatment::kClose;
  if (name == "replconf") return Treatment::kAcknowledge;
  if (name == "ping" || name == "function|flush") return Treatment::kIgnore;
  // A primary may change the data, but not configure or stop its replicas.
  const bool belongs =
      command.has(engine::kWrite | engine::kMayWrite) || name == "select" || name == "publish";
  return belongs ? Treatment::kRun : Treatment::kLacking;
}

std::size_t Applier::apply(std::string_view input) {
  may_omit_ = executor_.settings().skip_unsupported_types;
  if (omissions_.any() && !may_omit_) {
    throw Divergence("keys have been left out, and skip-unsupported-types is now off");
  }
  std::size_t whole = 0;
  try {
    while (true) {
      const auto batch = parser_.parse(input.substr(taken_), progress_);
      if (batch.empty()) break;
      whole = std::max(whole, apply_batch(batch));
    }
  } catch (const resp::ProtocolError& error) {
    throw Divergence("its stream is malformed: " + quote(error.what()));
  }
  taken_ -= whole;
  return whole;
}

void Applier::drop_unfinished() {
  executor_.reset(session_);
  progress_ = {};
  taken_ = 0;
  in_transaction_ = false;
}

/// Returns where in the input the batch's last whole transaction ends, or 0.
std::size_t Applier::apply_batch(std::span<const resp::Request> batch) {
  std::size_t whole = 0;
  std::size_t unrun = 0;
  for (std::size_t i = 0; i < batch.size(); ++i) {
    const auto set_aside = [&] {
      run(batch.subspan(unrun, i - unrun));
      unrun = i + 1;
    };
    const resp::Args args = batch[i].args;
    const engine::Command* command = args.empty() ? nullptr : instance_.commands.resolve(args);
    const Treatment otherwise = args.empty() ? Treatment::kIgnore : Treatment::kLacking;
    switch (command != nullptr ? treatments_[command->id] : otherwise) {
      case Treatment::kRun:
        if (!may_omit_) break;
        if (const auto words = engine::Omissions::without_condition(*command, args)) {
          set_aside();
          run(*words);
        }
        break;
      case Treatment::kOpen:
        in_transaction_ = true;
        break;
      case Treatment::kClose:
        in_transaction_ = false;
        break;
      case Treatment::kAcknowledge:
        ack_requested_ = true;
        [[fallthrough]];
      case Treatment::kIgnore:
        set_aside();
        break;
      case Treatment::kLacking:
        set_aside();
        replace_lacking(args);
    }
    taken_ += batch[i].input_size;
    if (!in_transaction_) whole = taken_;
  }
  run(batch.subspan(unrun));
  return whole;
}

void Applier::replace_lacking(resp::Args args) {
  const auto stand_in = engine::Omissions::stand_in_for(args);
  if (!stand_in || !may_omit_) {
    throw Divergence(std::format("it sent the command {}, which Cardis cannot apply{}",
                                 name_of(args), stand_in ? kSkipAdvice : ""));
  }
  omissions_.note_command();
  if (!stand_in->empty()) run(*stand_in);
}

void Applier::run(std::span<const resp::Request> requests) {
  if (requests.empty()) return;
  executor_.execute(session_, requests);
  check();
}

void Applier::run(resp::Args args) {
  executor_.execute(session_, args);
  check();
}

void Applier::intercept(engine::Call& call) {
  if (!fault_.empty()) return;
  const auto fail = [&](std::string_view error) {
    fault_ =
        std::format("its command {} fails here with {}", name_of(call.args.all()), quote(error));
  };
  try {
    may_omit_ ? omissions_.run(call) : call.command.handler(call);
  } catch (const engine::CommandError& error) {
    // PFADD can change a damaged sketch before it meets the damage, as it did on the primary.
    if (!std::string_view(error.what()).starts_with("INVALIDOBJ")) fail(error.what());
  } catch (const InvalidInput& error) {
    fail(error.what());
  }
}

void Applier::check() {
  if (!fault_.empty()) throw Divergence(fault_);
  if (!session_.last_error.empty()) {
    throw Divergence("its stream is refused here with " + quote(session_.last_error));
  }
  session_.reply.buffer().clear();
  session_.reply.buffer().release_above(kReplyBytesKept);
}

}  // namespace cardis::replication
