#pragma once

#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "cardis/net/asio.h"
#include "cardis/net/stream.h"

namespace cardis::server {

namespace asio = boost::asio;

/// Watches all the client sockets of a loop, through one descriptor that Asio waits on.
///
/// Asio spends a system call on every wait for a socket, which is an eighth of the cost of an
/// unpipelined request. Here a socket stays watched from one request to the next, and that call is
/// made once for all that are ready together.
class Poller {
 public:
  /// `after_each_round` runs once the sockets that were ready together have been served.
  Poller(asio::io_context& context, std::function<void()> after_each_round);

  /// Whether a round is being served, so that `after_each_round` is about to run.
  bool in_round() const { return in_round_; }

 private:
  friend class PolledStream;

  void await_round();
  void serve_round();

  asio::posix::basic_stream_descriptor<net::LoopExecutor> epoll_;
  std::function<void()> after_each_round_;
  bool in_round_ = false;
};

/// A stream that a Poller watches.
class PolledStream {
 public:
  class Owner {
   public:
    /// Ends the waits named. It may close and destroy its own stream, but no other.
    virtual void on_ready(bool readable, bool writable) = 0;

   protected:
    ~Owner() = default;
  };

  PolledStream(Poller& poller, Owner& owner, net::Stream stream)
      : poller_(poller), owner_(owner), stream_(std::move(stream)) {}
  PolledStream(const PolledStream&) = delete;
  ~PolledStream() { release(); }

  net::Stream* operator->() { return &stream_; }
  const net::Stream* operator->() const { return &stream_; }
  /// Stops watching the stream, and gives it up.
  net::Stream release();

  // Each asks for one call of Owner::on_ready(). They fail if the kernel has no room for it.
  [[nodiscard]] bool await_readable();
  [[nodiscard]] bool await_writable();
  bool awaits_writable() const;

 private:
  friend class Poller;

  bool watch(std::uint32_t events);
  void on_events(std::uint32_t events);

  Poller& poller_;
  Owner& owner_;
  net::Stream stream_;
  std::uint32_t awaited_ = 0;
  /// What the kernel reports. It keeps an event that is no longer awaited until that comes again.
  std::uint32_t watched_ = 0;
};

}  // namespace cardis::server
