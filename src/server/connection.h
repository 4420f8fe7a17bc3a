#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "cardis/base/buffer.h"
#include "cardis/engine/session.h"
#include "cardis/net/asio.h"
#include "cardis/resp/parser.h"
#include "server/loop.h"
#include "server/poller.h"

namespace cardis::server {

/// One client: reads requests, runs them, and sends the replies once the log allows.
///
/// Back-pressure. When replies pile up, requests stop running and the socket is no longer read.
/// That alone would deadlock with a client that writes a whole pipeline before it reads, so two
/// things soften it. Requests go on running while their replies are smaller than they were, which
/// saves memory. And while the client takes no replies at all, its input is absorbed: quickly at
/// first, then slowly, up to `client-backlog-limit`. A client stuck at that limit is dropped.
class Connection final : public std::enable_shared_from_this<Connection>,
                         private PolledStream::Owner {
 public:
  Connection(Loop& loop, net::Stream stream);

  void start();
  void close();

  /// For Loop::hold(). Returns false, doing nothing, if the log is still behind.
  bool release_replies();
  /// Applies timeouts and frees idle buffers.
  void check_each_second(Millis now);

 private:
  bool admit();
  engine::Mailbox make_mailbox();
  void finish();
  void lose_peer();
  bool awaits_work() const;
  net::Stream end_session();
  void on_ready(bool readable, bool writable) override;
  void receive();
  void run_buffered_requests();
  std::size_t run_requests(std::string_view input);
  void reject_request(const resp::ProtocolError& error);
  resp::Limits request_limits();
  bool awaits_authentication();
  std::size_t budget() const;
  bool can_run() const;

  void deliver();
  void send();
  void await_next_event();
  void await_readable();
  void await_turn();
  void await_alarm(std::chrono::steady_clock::time_point time);
  void on_alarm();
  void await_absorption();
  bool may_absorb();
  void drop(statistics::Stat stat, std::string_view reason);

  std::size_t unsent() const { return session_.reply.buffer().size(); }
  bool may_send() const { return unsent() > 0 && !stream_.awaits_writable(); }
  bool closed() const { return !stream_->is_open(); }

  Loop& loop_;
  PolledStream stream_;
  engine::Session session_;

  Buffer input_;
  /// Where input_ must go, because a worker reads a request in it.
  std::shared_ptr<Buffer> input_loan_;
  resp::Progress progress_;
  /// Whether input_ may hold whole requests, which could not run yet.
  bool backlogged_ = false;
  bool input_ended_ = false;
  /// Replies go nowhere.
  bool peer_lost_ = false;
  /// Bytes of requests whose replies are unsent, and which that many bytes of replies may replace.
  std::size_t credit_ = 0;

  /// Whether the client has taken no replies for a while, and if so for how many seconds.
  bool absorbing_ = false;
  int seconds_stuck_ = 0;
  bool sent_since_timer_ = false;
  net::Timer absorption_timer_;
  /// For the deadline of a suspension, or the end of parking.
  net::Timer alarm_;

  // Each kind of wait is outstanding at most once.
  bool held_ = false;
  bool awaiting_absorption_ = false;
  bool awaiting_turn_ = false;
  std::optional<std::chrono::steady_clock::time_point> alarm_at_;
};

}  // namespace cardis::server
