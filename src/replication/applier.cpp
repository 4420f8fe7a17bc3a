#include "replication/applier.h"

#include <format>

#include "cardis/base/text.h"
#include "replication/errors.h"

namespace cardis::replication {

Applier::Applier(engine::Instance& instance, int db, persistence::SkippedKeys skipped)
    : settings_(instance.config),
      replayer_(instance, persistence::Replayer::Source::kPrimary, db, std::move(skipped)) {}

std::size_t Applier::apply(std::string_view input) {
  if (skipped().any() && !settings_.refresh().skip_unsupported_types) {
    throw Divergence("keys have been left out, and skip-unsupported-types is now off");
  }
  std::size_t whole = 0;
  try {
    while (true) {
      const auto batch = parser_.parse(input.substr(taken_), progress_);
      if (batch.empty()) break;
      if (const auto outcome = replayer_.run(batch); !outcome) {
        const persistence::Replayer::Fault& fault = outcome.error();
        throw Divergence(std::format("{}{}", fault.cause, fault.skippable ? kSkipAdvice : ""));
      }
      for (const resp::Request& request : batch) {
        note(request.args);
        taken_ += request.input_size;
        if (!in_transaction_) whole = taken_;
      }
    }
  } catch (const resp::ProtocolError& error) {
    throw Divergence("its stream is malformed: " + quote(error.what()));
  }
  taken_ -= whole;
  return whole;
}

void Applier::drop_unfinished() {
  replayer_.drop_transaction();
  progress_ = {};
  taken_ = 0;
  in_transaction_ = false;
}

void Applier::note(resp::Args args) {
  if (args.size() == 1) {
    if (equals_ignoring_case(args[0], "multi")) in_transaction_ = true;
    if (equals_ignoring_case(args[0], "exec")) in_transaction_ = false;
  } else if (!args.empty() && equals_ignoring_case(args[0], "replconf")) {
    ack_requested_ = true;
  }
}

}  // namespace cardis::replication
