#pragma once

#include <functional>
#include <stop_token>
#include <string_view>

#include "cardis/engine/instance.h"
#include "cardis/net/blocking_stream.h"
#include "cardis/replication/status.h"
#include "cardis/resp/parser.h"

namespace cardis::replication {

/// The primary's end of a connection to a replica. Whenever it waits it also listens, since all
/// that a replica sends shows that it is alive. One thread uses it at a time, except where noted.
/// Failures throw LinkError.
class ReplicaConnection {
 public:
  /// `input` is what had been read from the stream already. `on_acknowledgement` gets each offset
  /// that the replica reports.
  ReplicaConnection(engine::Instance& instance, net::Stream stream, Buffer input,
                    std::stop_token stop, std::function<void(Offset)> on_acknowledgement);

  /// Returns the bytes sent, having waited up to `patience` if there was no room for any. Throws if
  /// the replica has neither taken nor sent anything for `repl-timeout`.
  std::size_t send_some(std::string_view bytes, Millis patience);
  void send(std::string_view bytes);
  /// Acts on what the replica has sent, waiting up to `patience`, or for wake(), if that is
  /// nothing.
  void listen(Millis patience);
  /// Throws if the replica has sent nothing for `repl-timeout`, counted from reset_silence().
  void check_silence();
  void reset_silence();
  /// Any thread may call it.
  void wake() { stream_.wake(); }

 private:
  void take_requests();
  Millis timeout();

  config::CachedSettings settings_;
  net::BlockingStream stream_;
  const std::function<void(Offset)> on_acknowledgement_;
  Buffer input_;
  resp::Parser parser_;
  resp::Progress progress_;
  Millis heard_at_;
  /// Set while the replica takes nothing.
  std::optional<Millis> stalled_since_;
};

}  // namespace cardis::replication
