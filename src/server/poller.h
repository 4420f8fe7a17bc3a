#pragma once

#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "server/network.h"

namespace cardis::server {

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
  friend class PolledSocket;

  void await_round();
  void serve_round();

  asio::posix::basic_stream_descriptor<LoopExecutor> epoll_;
  std::function<void()> after_each_round_;
  bool in_round_ = false;
};

/// A connected socket that never blocks.
class PolledSocket {
 public:
  class Owner {
   public:
    /// Ends the waits named. It may close and destroy its own socket, but no other.
    virtual void on_ready(bool readable, bool writable) = 0;

   protected:
    ~Owner() = default;
  };

  /// Takes over `descriptor`.
  PolledSocket(Poller& poller, Owner& owner, int descriptor)
      : poller_(poller), owner_(owner), descriptor_(descriptor) {}
  PolledSocket(const PolledSocket&) = delete;
  ~PolledSocket() { close(); }

  int descriptor() const { return descriptor_; }
  bool is_open() const { return descriptor_ >= 0; }
  void close();

  struct Transfer {
    std::size_t size = 0;
    /// The peer will send no more.
    bool ended = false;
    bool failed = false;
  };
  Transfer read_some(std::span<char> room);
  Transfer write_some(std::string_view bytes);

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
  int descriptor_;
  std::uint32_t awaited_ = 0;
  /// What the kernel reports. It keeps an event that is no longer awaited until that comes again.
  std::uint32_t watched_ = 0;
};

}  // namespace cardis::server
