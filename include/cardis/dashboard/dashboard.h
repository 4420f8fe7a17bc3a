#pragma once

#include <memory>

#include "cardis/commands/host.h"

namespace cardis::dashboard {

/// Serves the Site over HTTP on `http-port`, from a thread of its own, so that no client of the
/// event loops waits for a page.
class Dashboard {
 public:
  /// Starts listening at each `bind` address. Throws if one cannot be had.
  explicit Dashboard(commands::Host& host);
  /// Closes all connections, and waits for the thread.
  ~Dashboard();

  /// Starts answering.
  void start();

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
};

}  // namespace cardis::dashboard
