#pragma once

#include <cstddef>
#include <functional>
#include <stop_token>
#include <string_view>

#include "cardis/base/buffer.h"
#include "cardis/base/clock.h"
#include "cardis/config/settings.h"
#include "cardis/net/stream.h"

namespace cardis::net {

/// A Stream for a thread that may wait on it. Failures, the peer's hanging up and a stop request
/// all throw Error. One thread uses it at a time, except where noted.
class BlockingStream {
 public:
  BlockingStream(Stream stream, std::stop_token stop);
  /// Connects to the first of the host's addresses that answers within `patience`.
  BlockingStream(const config::Endpoint& endpoint, Millis patience, std::stop_token stop = {});
  BlockingStream(const BlockingStream&) = delete;

  int descriptor() const { return stream_.descriptor(); }

  struct Readiness {
    bool readable = false;
    bool writable = false;
  };
  /// Waits until the stream is ready in one of the ways `wanted`, for `patience`, or for wake().
  Readiness await(Readiness wanted, Millis patience);
  /// Ends the current or the next await(). Any thread may call it.
  void wake();

  // Each awaits the stream once if it must, and returns the bytes that it moved.
  std::size_t receive_some(Buffer& input, Millis patience);
  std::size_t send_some(std::string_view bytes, Millis patience);

  /// Throws if the peer takes nothing for `patience`.
  void send(std::string_view bytes, Millis patience);

 private:
  void check_stop() const;

  Stream stream_;
  Descriptor alarm_;
  std::stop_token stop_;
  std::stop_callback<std::function<void()>> on_stop_{stop_, [this] { wake(); }};
};

}  // namespace cardis::net
