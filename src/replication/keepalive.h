#pragma once

#include <mutex>
#include <stop_token>
#include <thread>

#include "cardis/base/buffer.h"
#include "cardis/net/blocking_stream.h"

namespace cardis::replication {

/// Keeps a primary from giving up on a replica that is busy with its snapshot. While it lives, a
/// thread sends newlines, and also reads a little ahead, since Redis drops a replica that takes
/// nothing whatever it sends. Meanwhile the stream must be used only through receive().
class Keepalive {
 public:
  Keepalive(net::BlockingStream& stream, Buffer& input);
  Keepalive(const Keepalive&) = delete;
  /// Adds to the input what was read ahead.
  ~Keepalive();

  /// Adds to the input. Throws LinkError if nothing comes within `patience`.
  void receive(Millis patience);

 private:
  void tend(const std::stop_token& stop);
  // These need the mutex.
  void send_if_due();
  void hand_over();

  net::BlockingStream& stream_;
  Buffer& input_;
  std::mutex mutex_;
  Buffer ahead_;
  Millis sent_at_;
  Millis received_at_;
  std::jthread thread_;
};

}  // namespace cardis::replication
