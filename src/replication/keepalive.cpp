#include "replication/keepalive.h"

#include <chrono>
#include <condition_variable>

#include "replication/errors.h"
#include "replication/protocol.h"

namespace cardis::replication {

Keepalive::Keepalive(net::BlockingStream& stream, Buffer& input)
    : stream_(stream),
      input_(input),
      sent_at_(steady_now()),
      received_at_(sent_at_),
      thread_([this](const std::stop_token& stop) { tend(stop); }) {}

Keepalive::~Keepalive() {
  thread_ = {};
  hand_over();
}

void Keepalive::receive(Millis patience) {
  const std::lock_guard lock(mutex_);
  const Millis deadline = steady_now() + patience;
  send_if_due();
  while (ahead_.empty() && stream_.receive_some(input_, kKeepaliveInterval) == 0) {
    if (steady_now() >= deadline) throw LinkError("it sent nothing for repl-timeout");
    send_if_due();
  }
  hand_over();
  received_at_ = steady_now();
}

void Keepalive::tend(const std::stop_token& stop) {
  // Enough for the primary's kernel to report room in its buffer.
  constexpr std::size_t kReadAheadStep = 4 << 20;
  constexpr std::chrono::milliseconds kTick{kKeepaliveInterval / 2};
  std::condition_variable_any never;
  std::unique_lock lock(mutex_);
  try {
    while (!never.wait_for(lock, stop, kTick, [&] { return stop.stop_requested(); })) {
      send_if_due();
      if (steady_now() - received_at_ < kKeepaliveInterval) continue;
      const std::size_t enough = ahead_.size() + kReadAheadStep;
      while (ahead_.size() < enough && stream_.receive_some(ahead_, 0) > 0) {
      }
      received_at_ = steady_now();
    }
  } catch (const LinkError&) {
    return;  // The next use of the stream fails too.
  }
}

void Keepalive::send_if_due() {
  if (steady_now() - sent_at_ < kKeepaliveInterval) return;
  stream_.send_some("\n", 0);
  sent_at_ = steady_now();
}

void Keepalive::hand_over() {
  if (ahead_.empty()) return;
  input_.append(ahead_.view());
  ahead_.clear();
}

}  // namespace cardis::replication
