#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "request_template.h"

namespace cardis::load {

struct Plan {
  std::uint16_t port = 0;
  std::size_t connections = 1;
  /// Operations in one batch, which is written at once.
  std::size_t depth = 1;
  std::size_t operations = 0;
  /// Operations a second. With 0, a connection sends each batch when the last is answered.
  std::size_t rate = 0;
};

struct Timings {
  std::int64_t elapsed_nanos = 0;
  /// Per batch. At a fixed rate they count from when the batch was due, so that a stall is charged
  /// to every request that it held up.
  std::vector<std::int64_t> latency_nanos;
};

/// Requests rendered in advance, and open connections to a server on 127.0.0.1.
class Traffic {
 public:
  Traffic(const Plan& plan, RequestTemplate& requests);
  ~Traffic();

  /// Sends everything. Throws on an error reply, a lost connection or a minute of silence.
  Timings run();

 private:
  class Client;

  Plan plan_;
  std::size_t batch_count_ = 0;
  std::vector<std::unique_ptr<Client>> clients_;
};

}  // namespace cardis::load
