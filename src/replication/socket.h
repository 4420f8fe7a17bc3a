#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <stop_token>
#include <string_view>

#include "cardis/base/buffer.h"
#include "cardis/base/clock.h"
#include "cardis/config/settings.h"

namespace cardis::replication {

/// A connection for a thread that may wait on it. A stop request shuts it down, which ends any
/// wait. Failures, and the peer's hanging up, throw LinkError.
class Socket {
 public:
  /// Owns `descriptor`, which must be non-blocking.
  Socket(int descriptor, const std::stop_token& stop);
  /// Connects to the first of the host's addresses that answers within `patience`.
  Socket(const config::Endpoint& endpoint, Millis patience, const std::stop_token& stop);
  Socket(const Socket&) = delete;
  ~Socket() { close(); }

  int descriptor() const { return descriptor_; }

  // Each waits up to `patience` for the socket to be ready, and returns the bytes that it moved.
  std::size_t receive_some(Buffer& input, Millis patience);
  std::size_t send_some(std::string_view bytes, Millis patience);

  /// Throws if the peer takes nothing for `patience`.
  void send(std::string_view bytes, Millis patience);

 private:
  void watch(const std::stop_token& stop);
  bool await(short event, Millis patience) const;
  void close();

  int descriptor_ = -1;
  std::optional<std::stop_callback<std::function<void()>>> on_stop_;
};

}  // namespace cardis::replication
