#include "server/connection.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "cardis/base/log.h"
#include "cardis/net/endpoints.h"

namespace cardis::server {
namespace {

using engine::ClientKind;
using engine::SessionState;
using statistics::Stat;

constexpr std::size_t kKiB = 1024;

/// Unsent replies that any client may have.
constexpr std::size_t kReplyAllowance = 256 * kKiB;
/// A connection runs this much buffered input before the others get their turn.
constexpr std::size_t kInputPerTurn = 128 * kKiB;
constexpr std::size_t kRequestsPerBatch = 32;
constexpr std::size_t kReplyBytesKept = 1024 * kKiB;
constexpr std::size_t kIdleReplyBytesKept = 1 * kKiB;

/// Input is absorbed after this long without a reply taken. Beyond the quick part, one read is made
/// per interval: about 16 MB a second.
constexpr std::chrono::milliseconds kAbsorptionInterval{8};
constexpr std::size_t kQuicklyAbsorbed = 16 * kKiB * kKiB;
constexpr int kMostSecondsStuck = 30;
constexpr std::chrono::milliseconds kParkingTime{1};

constexpr std::string_view kProtectedModeError =
    "DENIED Redis is running in protected mode: this Cardis server has no password, so it accepts "
    "only connections from its own machine. Set one with 'requirepass', or, if the network is "
    "trusted, set 'protected-mode no'.";

}  // namespace

Connection::Connection(Loop& loop, net::Stream stream)
    : loop_(loop),
      stream_(loop.poller(), *this, std::move(stream)),
      absorption_timer_(loop.context()),
      alarm_(loop.context()) {}

void Connection::start() {
  if (!admit()) session_.state = SessionState::kClosing;
  deliver();
}

bool Connection::admit() {
  engine::Executor& executor = loop_.executor();
  const config::Settings& settings = executor.settings();
  const std::optional<net::SocketEnds> ends = net::ends_of(stream_->descriptor());
  if (!ends) return false;
  const auto& [local, remote] = *ends;
  net::tune(stream_->descriptor(), settings);

  session_.local_address = net::describe(local);
  session_.address = net::describe(local.protocol().family() == AF_UNIX ? local : remote);
  session_.socket = stream_->descriptor();
  session_.connected_at = loop_.instance().clock.now();
  session_.status.active_at = session_.connected_at;
  session_.authenticated = settings.requirepass.empty();
  session_.mailbox = make_mailbox();
  session_.keep_input = [this] { return input_loan_ = std::make_shared<Buffer>(); };

  if (settings.protected_mode && settings.requirepass.empty() && !net::is_local(remote)) {
    session_.reply.error(kProtectedModeError);
  } else if (!loop_.instance().clients.add(session_,
                                           static_cast<std::size_t>(settings.maxclients))) {
    session_.reply.error("ERR max number of clients reached");
  } else {
    executor.tally()[Stat::kConnectionsReceived] += 1;
    return true;
  }
  executor.tally()[Stat::kConnectionsRejected] += 1;
  return false;
}

engine::Mailbox Connection::make_mailbox() {
  return [inbox = loop_.inbox(), weak = weak_from_this()](engine::Task task) {
    inbox->post([weak, task = std::move(task)] mutable {
      const auto self = weak.lock();
      if (!self || self->closed()) return;
      // Waiting for a reply is not being idle.
      if (self->session_.state == SessionState::kSuspended) {
        self->session_.status.active_at = self->loop_.instance().clock.now();
      }
      task(self->session_);
      self->session_.publish_status();
      self->deliver();
    });
  };
}

void Connection::close() {
  if (closed()) return;
  const auto self = shared_from_this();
  end_session();
}

/// Closes a connection whose replies have all been sent, unless the session has a successor for it.
void Connection::finish() {
  const auto self = shared_from_this();
  net::Stream stream = end_session();
  if (session_.successor) session_.successor(session_, std::move(stream), std::move(input_));
}

/// The loop lets go of the connection, so the caller must hold it.
net::Stream Connection::end_session() {
  loop_.instance().clients.remove(session_);
  loop_.executor().reset(session_);
  session_.subscriber.reset();
  absorption_timer_.cancel();
  alarm_.cancel();
  loop_.forget(shared_from_this());
  return stream_.release();
}

/// Requests that had arrived would have run by now, had one of them not been made to wait. So they
/// still run: a client may send its writes and leave without reading a reply.
void Connection::lose_peer() {
  const bool waits = session_.state == SessionState::kParked || awaits_work();
  if (!waits && !(backlogged_ && can_run())) return close();
  peer_lost_ = input_ended_ = true;
  session_.reply.buffer().clear();
}

bool Connection::awaits_work() const {
  return session_.state == SessionState::kSuspended &&
         session_.suspension->awaited() == engine::Awaited::kWork;
}

void Connection::drop(Stat stat, std::string_view reason) {
  log::warning("Closing the connection from {}: {}", session_.address, reason);
  loop_.executor().tally()[stat] += 1;
  close();
}

void Connection::check_each_second(Millis now) {
  const Millis timeout = loop_.executor().settings().timeout * 1000;
  const Millis idle = now - session_.status.active_at;
  if (idle >= 1000) session_.reply.buffer().release_above(kIdleReplyBytesKept);

  if (absorbing_ && !may_absorb() && ++seconds_stuck_ >= kMostSecondsStuck) {
    return drop(Stat::kInputLimitDisconnections,
                "it reads no replies, and its requests have filled client-backlog-limit");
  }
  if (session_.state == SessionState::kSuspended) {
    if (input_ended_ && !awaits_work()) close();
  } else if (timeout != 0 && idle > timeout && !held_ &&
             session_.status.kind == ClientKind::kNormal) {
    close();
  }
}

// Requests ---------------------------------------------------------------------------------------

void Connection::on_ready(bool readable, bool writable) {
  const auto self = shared_from_this();
  if (writable) session_.status.active_at = loop_.instance().clock.now();
  if (readable) receive();
  deliver();
}

void Connection::receive() {
  const std::span<char> scratch = loop_.read_buffer();
  const auto [size, ended, error] = stream_->read_some(scratch);
  if (error != 0) return lose_peer();
  input_ended_ = ended;
  loop_.executor().tally()[Stat::kInputBytes] += size;

  const std::string_view received(scratch.data(), size);
  if (input_.empty()) {
    input_.append(received.substr(run_requests(received)));
  } else {
    session_.status.active_at = loop_.instance().clock.now();
    input_.append(received);
    if (!backlogged_) run_buffered_requests();
  }
  session_.status.input_bytes = input_.size();
  if (input_.size() > loop_.executor().settings().client_query_buffer_limit) {
    drop(Stat::kInputLimitDisconnections, "it exceeded client-query-buffer-limit");
  }
}

void Connection::run_buffered_requests() {
  input_.consume(run_requests(input_.view()));
  if (const auto loan = std::exchange(input_loan_, nullptr)) [[unlikely]] {
    loan->swap(input_);
    input_.append(loan->view());
  }
  input_.release_above(0);
  session_.status.input_bytes = input_.size();
}

/// Returns the bytes that it used, and sets backlogged_.
std::size_t Connection::run_requests(std::string_view input) {
  engine::Executor& executor = loop_.executor();
  std::size_t used = 0;
  backlogged_ = false;
  while (used < input.size()) {
    if (!can_run() || used >= kInputPerTurn) {
      backlogged_ = true;
      break;
    }
    const resp::Limits limits = request_limits();
    // AUTH lifts the limits for the very next request.
    const bool restricted = limits.unauthenticated_arguments != resp::Limits::kNone;
    std::span<const resp::Request> batch;
    try {
      batch = loop_.parser().parse(input.substr(used), progress_, limits,
                                   restricted ? 1 : kRequestsPerBatch);
    } catch (const resp::ProtocolError& error) {
      reject_request(error);
    }
    if (batch.empty()) break;

    session_.reply.set_limit(engine::reply_limit(executor.settings(), budget()));
    std::size_t size = 0;
    for (const resp::Request& done : batch.first(executor.execute(session_, batch, budget()))) {
      size += done.input_size;
    }
    used += size;
    if (!restricted) {
      credit_ = std::min(credit_ + size, executor.settings().client_backlog_limit / 2);
    }
  }
  return used;
}

void Connection::reject_request(const resp::ProtocolError& error) {
  loop_.executor().reply_error(session_, std::string("ERR Protocol error: ") + error.what());
  session_.state = SessionState::kClosing;
}

bool Connection::awaits_authentication() {
  return !session_.authenticated && !loop_.executor().settings().requirepass.empty();
}

resp::Limits Connection::request_limits() {
  const bool restricted = awaits_authentication();
  const config::Settings& settings = loop_.executor().settings();
  resp::Limits limits{.bulk_length =
                          std::min(settings.proto_max_bulk_len, store::Entry::kMaxKeySize)};
  if (restricted) {
    limits.unauthenticated_arguments =
        static_cast<std::size_t>(settings.unauthenticated_max_arguments);
    limits.unauthenticated_bulk_length = settings.unauthenticated_max_bulk_len;
  }
  return limits;
}

std::size_t Connection::budget() const { return kReplyAllowance + credit_; }

bool Connection::can_run() const {
  return session_.state == SessionState::kRunning && unsent() <= budget() &&
         !session_.reply.overflowed();
}

// Replies ----------------------------------------------------------------------------------------

/// Every event ends here: replies wait for the end of the loop's turn, and the connection for its
/// next event.
void Connection::deliver() {
  if (closed()) return;
  if (session_.state == SessionState::kKilled) return close();
  if (session_.reply.overflowed()) {
    return drop(Stat::kOutputLimitDisconnections,
                "its replies exceeded client-output-limit or maxmemory");
  }
  if (peer_lost_) session_.reply.buffer().clear();
  if (held_) return;
  if (may_send() || session_.observed > loop_.instance().journal.committed()) {
    held_ = true;
    return loop_.hold(shared_from_this());
  }
  await_next_event();
}

bool Connection::release_replies() {
  if (!closed() && session_.observed > loop_.instance().journal.committed()) return false;
  held_ = false;
  if (!closed() && may_send()) send();
  if (!closed()) await_next_event();
  return true;
}

void Connection::send() {
  Buffer& replies = session_.reply.buffer();
  const net::Transfer sent = stream_->write_some(replies.view());
  if (sent.error != 0) return lose_peer();
  if (sent.size == 0) return;

  loop_.executor().tally()[Stat::kOutputBytes] += sent.size;
  replies.consume(sent.size);
  replies.release_above(kReplyBytesKept);
  session_.status.output_bytes = unsent();
  credit_ = std::min(credit_, unsent());
  sent_since_timer_ = true;
  absorbing_ = false;
  seconds_stuck_ = 0;
}

// Waiting ----------------------------------------------------------------------------------------

void Connection::await_next_event() {
  const bool out_of_requests = input_ended_ && !backlogged_;
  if (out_of_requests && session_.state == SessionState::kRunning) {
    session_.state = SessionState::kClosing;
  }
  if (unsent() > 0 && !stream_.await_writable()) return close();
  if (session_.state == SessionState::kParked) [[unlikely]] {
    const auto soon = std::chrono::steady_clock::now() + kParkingTime;
    await_alarm(std::min(soon, alarm_at_.value_or(soon)));
  } else if (session_.suspension) [[unlikely]] {
    if (const auto deadline = session_.suspension->deadline()) await_alarm(*deadline);
  } else if (alarm_at_) [[unlikely]] {
    alarm_at_.reset();
    alarm_.cancel();
  }

  if (session_.state == SessionState::kClosing) {
    if (unsent() == 0) finish();
  } else if (backlogged_ && can_run()) {
    await_turn();
  } else {
    const bool absorbs =
        backlogged_ && absorbing_ && input_.size() < kQuicklyAbsorbed && may_absorb();
    // While suspended, reading is how we learn that the client has left.
    const bool watches = unsent() == 0 && input_.size() < kInputPerTurn;
    if (!backlogged_ || absorbs || watches) {
      await_readable();
    } else if (unsent() > 0) {
      await_absorption();
    }
  }
}

bool Connection::may_absorb() {
  return !awaits_authentication() &&
         input_.size() + credit_ < loop_.executor().settings().client_backlog_limit;
}

void Connection::await_readable() {
  if (!input_ended_ && !stream_.await_readable()) close();
}

void Connection::await_turn() {
  if (std::exchange(awaiting_turn_, true)) return;
  asio::post(loop_.context(), [self = shared_from_this()] {
    self->awaiting_turn_ = false;
    if (self->closed()) return;
    self->run_buffered_requests();
    self->deliver();
  });
}

void Connection::await_alarm(std::chrono::steady_clock::time_point time) {
  if (std::exchange(alarm_at_, time) == time) return;
  alarm_.expires_at(time);
  alarm_.async_wait([self = shared_from_this(), time](net::ErrorCode) {
    if (!self->closed() && self->alarm_at_ == time) self->on_alarm();
  });
}

void Connection::on_alarm() {
  alarm_at_.reset();
  if (session_.state == SessionState::kParked) {
    session_.state = SessionState::kRunning;
    run_buffered_requests();
  } else if (session_.suspension &&
             session_.suspension->deadline() <= std::chrono::steady_clock::now()) {
    session_.suspension->time_out();
  }
  deliver();
}

void Connection::await_absorption() {
  if (input_ended_ || std::exchange(awaiting_absorption_, true)) return;
  sent_since_timer_ = false;
  absorption_timer_.expires_after(kAbsorptionInterval);
  absorption_timer_.async_wait([self = shared_from_this()](net::ErrorCode) {
    self->awaiting_absorption_ = false;
    if (self->closed()) return;
    self->absorbing_ = !self->sent_since_timer_;
    if (!self->absorbing_) {
      self->deliver();
    } else if (self->may_absorb()) {
      self->await_readable();
    }
  });
}

}  // namespace cardis::server
