#include "cardis/engine/workers/long_request.h"

#include <utility>

namespace cardis::engine {

LongRequest::LongRequest(Session& caller, const Command& row, const resp::Request& request)
    : command(row),
      db(caller.db),
      origin(caller.origin),
      protocol_(caller.reply.protocol()),
      address_(caller.address),
      labels_(caller.copy_labels()),
      wire_(request.wire),
      args_(std::from_range, request.args),
      ticket_(caller.suspend()) {
  constexpr std::size_t kMostCopiedBytes = 2 * 1024 * 1024;
  if (row.has(kRunsQueue)) queue_ = std::exchange(caller.queue, {});
  if (wire_.size() > kMostCopiedBytes && caller.keep_input) {
    bytes_ = caller.keep_input();
    return;
  }
  const auto copy = std::make_shared<const std::string>(wire_);
  for (std::string_view& arg : args_)
    arg = {copy->data() + (arg.data() - wire_.data()), arg.size()};
  wire_ = *copy;
  bytes_ = copy;
}

void LongRequest::for_each_key(FunctionRef<void(std::string_view, KeyRole)> visit) const {
  const auto visit_keys = [&](const Command& row, Args args) {
    row.keys.for_each(args, [&](std::string_view key, KeyRole role) {
      visit(key, row.has(kMayWrite) && queue_.is_open() ? KeyRole::kUpdate : role);
    });
  };
  visit_keys(command, args_);
  queue_.for_each([&](const Plan& plan, const resp::Request& queued) {
    visit_keys(*plan.command, queued.args);
  });
}

void LongRequest::prepare(Session& stand_in) const {
  stand_in.authenticated = true;
  stand_in.db = db;
  stand_in.address = address_;
  stand_in.labels = labels_;
  stand_in.reply = {};
  stand_in.reply.set_protocol(protocol_);
  stand_in.queue.close();
  if (queue_.is_open()) stand_in.queue.open();
  queue_.for_each(
      [&](const Plan& plan, const resp::Request& queued) { stand_in.queue.push(plan, queued); });
}

void LongRequest::finish(Session& stand_in) const {
  ticket_.resume(
      [reply = std::move(stand_in.reply), observed = stand_in.observed](Session& session) mutable {
        session.reply.append(std::move(reply));
        session.observed = std::max(session.observed, observed);
      });
}

}  // namespace cardis::engine
