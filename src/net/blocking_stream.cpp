#include "cardis/net/blocking_stream.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <format>
#include <limits>
#include <memory>
#include <system_error>

namespace cardis::net {
namespace {

constexpr std::size_t kReceiveSize = 256 * 1024;

Error system_failure(int number) { return Error(std::generic_category().message(number)); }

Descriptor make_alarm() {
  Descriptor alarm(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (alarm.get() < 0) throw system_failure(errno);
  return alarm;
}

std::size_t bytes_moved(Transfer transfer) {
  if (transfer.error != 0) throw system_failure(transfer.error);
  if (transfer.ended) throw Error("the connection was closed");
  return transfer.size;
}

}  // namespace

BlockingStream::BlockingStream(Stream stream, std::stop_token stop)
    : stream_(std::move(stream)), alarm_(make_alarm()), stop_(std::move(stop)) {}

BlockingStream::BlockingStream(const config::Endpoint& endpoint, Millis patience,
                               std::stop_token stop)
    : BlockingStream(Stream(), std::move(stop)) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  const std::string port = std::to_string(endpoint.port);
  if (const int code = ::getaddrinfo(endpoint.host.c_str(), port.c_str(), &hints, &first)) {
    throw Error(::gai_strerror(code));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(first, ::freeaddrinfo);
  int error = 0;
  for (const addrinfo* address = first; address != nullptr; address = address->ai_next) {
    const int socket = ::socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    const bool failed = socket < 0 || ::connect(socket, address->ai_addr, address->ai_addrlen) != 0;
    error = failed ? errno : 0;
    stream_ = Stream(Descriptor(socket));
    if (error == EINPROGRESS) {
      error = ETIMEDOUT;
      socklen_t size = sizeof error;
      if (await({.writable = true}, patience).writable) {
        ::getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &size);
      }
    }
    if (error == 0) {
      const int on = 1;
      ::setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
      return;
    }
  }
  throw system_failure(error);
}

BlockingStream::Readiness BlockingStream::await(Readiness wanted, Millis patience) {
  const int events = (wanted.readable ? POLLIN : 0) | (wanted.writable ? POLLOUT : 0);
  std::array<pollfd, 2> watched{{{.fd = descriptor(), .events = static_cast<short>(events)},
                                 {.fd = alarm_.get(), .events = POLLIN}}};
  const auto timeout = std::clamp<Millis>(patience, 0, std::numeric_limits<int>::max());
  check_stop();
  while (::poll(watched.data(), watched.size(), static_cast<int>(timeout)) < 0 && errno == EINTR) {
  }
  if (eventfd_t rings = 0; watched[1].revents != 0) ::eventfd_read(alarm_.get(), &rings);
  check_stop();
  // After a failure it is ready in every way, so that the next transfer reports that.
  const int ready = watched[0].revents;
  return {wanted.readable && (ready & ~POLLOUT) != 0, wanted.writable && (ready & ~POLLIN) != 0};
}

void BlockingStream::wake() { ::eventfd_write(alarm_.get(), 1); }

std::size_t BlockingStream::receive_some(Buffer& input, Millis patience) {
  if (!await({.readable = true}, patience).readable) return 0;
  const std::size_t size =
      bytes_moved(stream_.read_some({input.prepare(kReceiveSize), kReceiveSize}));
  input.commit(size);
  return size;
}

std::size_t BlockingStream::send_some(std::string_view bytes, Millis patience) {
  check_stop();
  const std::size_t size = bytes_moved(stream_.write_some(bytes));
  if (size > 0 || patience <= 0 || !await({.writable = true}, patience).writable) return size;
  return bytes_moved(stream_.write_some(bytes));
}

void BlockingStream::send(std::string_view bytes, Millis patience) {
  while (!bytes.empty()) {
    const std::size_t size = send_some(bytes, patience);
    if (size == 0) throw Error(std::format("it took nothing for {} s", patience / 1000));
    bytes.remove_prefix(size);
  }
}

void BlockingStream::check_stop() const {
  if (stop_.stop_requested()) throw Error("the connection was closed");
}

}  // namespace cardis::net
