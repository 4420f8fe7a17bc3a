#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>

namespace cardis::engine {

struct Session;

/// Work for a session's own thread, between commands. Its replies and state are then acted on.
using Task = std::move_only_function<void(Session&)>;
/// Delivers a task. It can be copied and called from any thread, and does nothing once the session
/// has ended.
using Mailbox = std::function<void(Task)>;

/// The right to end one suspension of a session. Any thread may copy and use it. It is spent by the
/// first resume(), by the timeout, or by the session's end, whichever comes first.
class Ticket {
 public:
  /// Unless the ticket is spent, has `answer` write the reply that is owed, and lets the session go
  /// on. It never waits.
  void resume(Task answer) const;

  bool is_spent() const { return spent_.stop_requested(); }
  /// Signals when the ticket is spent, so that work towards it can stop.
  std::stop_token cancellation() const { return spent_.get_token(); }

 private:
  friend class Suspension;

  explicit Ticket(Mailbox mailbox) : mailbox_(std::move(mailbox)) {}

  Mailbox mailbox_;
  mutable std::stop_source spent_;
};

enum class Awaited : std::uint8_t {
  /// Something that the server is doing for the client, which will end by itself.
  kWork,
  /// Something that may never happen. A client that stops sending is taken to have left.
  kEvent,
};

struct Timeout {
  std::chrono::steady_clock::time_point deadline;
  /// Writes the reply if the deadline comes first.
  Task answer;
};

/// The session's side of a wait: see Session::suspend(). Destroying it cancels the ticket.
class Suspension {
 public:
  Suspension(Mailbox mailbox, Awaited awaited, std::optional<Timeout> timeout)
      : ticket_(std::move(mailbox)), awaited_(awaited), timeout_(std::move(timeout)) {}
  Suspension(const Suspension&) = delete;
  ~Suspension() { ticket_.spent_.request_stop(); }

  const Ticket& ticket() const { return ticket_; }
  Awaited awaited() const { return awaited_; }

  /// Whoever runs the session must call time_out() at this time, if there is one.
  std::optional<std::chrono::steady_clock::time_point> deadline() const {
    return timeout_.transform([](const Timeout& timeout) { return timeout.deadline; });
  }
  void time_out();

 private:
  Ticket ticket_;
  Awaited awaited_;
  std::optional<Timeout> timeout_;
};

}  // namespace cardis::engine
