#pragma once

#include <initializer_list>
#include <string_view>

#include "cardis/engine/executor.h"
#include "cardis/engine/instance.h"
#include "cardis/engine/session.h"
#include "cardis/engine/workers/worker.h"
#include "cardis/resp/reply.h"

namespace cardis::dashboard {

/// The dashboard's only way to the data: a client of the executor that can change nothing. It
/// belongs to one thread, and a reply lasts until its next command.
class Observer {
 public:
  using Command = std::initializer_list<std::string_view>;

  explicit Observer(engine::Instance& instance);
  Observer(const Observer&) = delete;
  ~Observer();

  /// Becomes a new client: in database 0, and not authenticated.
  void start_over();

  resp::Reply attempt(Command command);
  /// Throws a Refusal for an error reply.
  resp::Reply call(Command command);

  /// Has the log take every write that the replies so far reflect. Returns false if it cannot, and
  /// then nothing learnt from them may leave the server.
  bool commit_observed();

  Millis now() const { return instance_.clock.now(); }

 private:
  engine::Instance& instance_;
  /// Long queries run on this thread too, but hold no locks while they do.
  engine::Worker worker_;
  engine::Executor executor_;
  engine::Session session_{engine::Origin::kObserver};
};

}  // namespace cardis::dashboard
