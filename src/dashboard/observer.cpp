#include "dashboard/observer.h"

#include "dashboard/message.h"

namespace cardis::dashboard {

Observer::Observer(engine::Instance& instance)
    : instance_(instance),
      worker_(instance, true),
      executor_(instance,
                {.hand_over = [this](auto request) { worker_.run(*request); }, .observes = true}) {
  session_.mailbox = [this](engine::Task task) { task(session_); };
}

Observer::~Observer() { executor_.reset(session_); }

void Observer::start_over() {
  session_.authenticated = false;
  session_.db = 0;
  session_.observed = 0;
}

resp::Reply Observer::attempt(Command command) {
  session_.reply.buffer().clear();
  executor_.execute(session_, resp::Args(command.begin(), command.size()));
  std::string_view bytes = session_.reply.buffer().view();
  return resp::take_reply(bytes).value();
}

resp::Reply Observer::call(Command command) {
  resp::Reply reply = attempt(command);
  if (!reply.is_error()) return reply;
  if (reply.text.starts_with("MISCONF") || reply.text.starts_with("LOADING")) {
    throw Refusal(Status::kUnavailable, std::string(reply.text));
  }
  const std::string_view message =
      reply.text.starts_with("ERR ") ? reply.text.substr(4) : reply.text;
  throw Refusal(Status::kBadRequest, std::string(message));
}

bool Observer::commit_observed() {
  journal::Journal& journal = instance_.journal;
  if (journal.committed() < session_.observed) journal.commit();
  return journal.committed() >= session_.observed;
}

}  // namespace cardis::dashboard
