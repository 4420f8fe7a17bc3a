#include "replication/replica_connection.h"

#include <algorithm>

#include "cardis/base/text.h"
#include "replication/errors.h"
#include "replication/protocol.h"

namespace cardis::replication {

ReplicaConnection::ReplicaConnection(engine::Instance& instance, net::Stream stream, Buffer input,
                                     std::stop_token stop,
                                     std::function<void(Offset)> on_acknowledgement)
    : settings_(instance.config),
      stream_(std::move(stream), std::move(stop)),
      on_acknowledgement_(std::move(on_acknowledgement)),
      input_(std::move(input)),
      heard_at_(steady_now()) {}

std::size_t ReplicaConnection::send_some(std::string_view bytes, Millis patience) {
  std::size_t size = stream_.send_some(bytes, 0);
  if (size == 0) {
    const auto ready = stream_.await({.readable = true, .writable = true}, patience);
    if (ready.readable) listen(0);
    if (ready.writable) size = stream_.send_some(bytes, 0);
  }
  if (size > 0) {
    stalled_since_.reset();
    return size;
  }
  if (!stalled_since_) stalled_since_ = steady_now();
  if (steady_now() - std::max(*stalled_since_, heard_at_) >= timeout()) {
    throw LinkError("it took nothing for repl-timeout");
  }
  return 0;
}

void ReplicaConnection::send(std::string_view bytes) {
  while (!bytes.empty()) bytes.remove_prefix(send_some(bytes, kKeepaliveInterval));
}

void ReplicaConnection::listen(Millis patience) {
  if (stream_.receive_some(input_, patience) > 0) heard_at_ = steady_now();
  try {
    take_requests();
  } catch (const resp::ProtocolError& error) {
    throw LinkError("it broke the protocol: " + quote(error.what()));
  }
}

/// A replica has nothing to say but acknowledgements, and blank lines while it loads a snapshot.
void ReplicaConnection::take_requests() {
  constexpr std::size_t kLongestRequest = 64 * 1024;
  while (!input_.empty()) {
    const auto batch = parser_.parse(input_.view(), progress_);
    if (batch.empty()) break;
    std::size_t size = 0;
    for (const auto& [args, wire, input_size] : batch) {
      size += input_size;
      if (args.size() >= 3 && equals_ignoring_case(args[0], "replconf") &&
          equals_ignoring_case(args[1], "ack")) {
        on_acknowledgement_(parse_integer(args[2]).value_or(0));
      }
    }
    input_.consume(size);
  }
  if (input_.size() > kLongestRequest) throw LinkError("it sent more than acknowledgements");
}

void ReplicaConnection::check_silence() {
  constexpr Millis kAllowanceForAcknowledging = 1000;
  if (steady_now() - heard_at_ > timeout() + kAllowanceForAcknowledging) {
    throw LinkError("it sent nothing for repl-timeout");
  }
}

void ReplicaConnection::reset_silence() { heard_at_ = steady_now(); }

Millis ReplicaConnection::timeout() { return settings_.refresh().repl_timeout * 1000; }

}  // namespace cardis::replication
