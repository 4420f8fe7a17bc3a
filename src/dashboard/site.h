#pragma once

#include "cardis/engine/instance.h"
#include "dashboard/message.h"
#include "dashboard/observer.h"

namespace cardis::dashboard {

/// The dashboard without its sockets: turns requests into responses. It belongs to one thread.
class Site {
 public:
  explicit Site(engine::Instance& instance) : instance_(instance), observer_(instance) {}

  /// Never throws: a failure becomes a response.
  Response respond(const Request& request);

 private:
  Response route(const Request& request);

  engine::Instance& instance_;
  Observer observer_;
};

}  // namespace cardis::dashboard
