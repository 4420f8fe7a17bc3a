#pragma once

#include <stdexcept>
#include <string_view>

#include "cardis/net/stream.h"

namespace cardis::replication {

constexpr std::string_view kSkipAdvice = "; `skip-unsupported-types yes` leaves such keys out";

/// Ends one connection between a primary and a replica. The next may fare better.
using LinkError = net::Error;

/// The primary sent something that this server cannot reproduce, and would send it again.
struct Divergence : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A replica cannot be served. The message is an error reply, starting with its code.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace cardis::replication
