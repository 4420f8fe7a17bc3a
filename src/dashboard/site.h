#pragma once

#include "cardis/commands/host.h"
#include "dashboard/health.h"
#include "dashboard/message.h"
#include "dashboard/observer.h"

namespace cardis::dashboard {

/// The dashboard without its sockets: turns requests into responses. It belongs to one thread.
class Site {
 public:
  explicit Site(commands::Host& host) : instance_(host), observer_(host), health_(host) {}

  /// Never throws: a failure becomes a response.
  Response respond(const Request& request);

 private:
  Response route(const Request& request);

  engine::Instance& instance_;
  Observer observer_;
  Health health_;
};

}  // namespace cardis::dashboard
