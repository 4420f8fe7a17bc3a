#include "replication/socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <limits>
#include <memory>
#include <string>
#include <system_error>
#include <utility>

#include "replication/errors.h"

namespace cardis::replication {
namespace {

constexpr std::size_t kReceiveSize = 256 * 1024;

LinkError socket_error(int number) { return LinkError(std::generic_category().message(number)); }

/// The result of send() or recv(), with "not now" as 0.
std::size_t bytes_moved(ssize_t result) {
  if (result >= 0) return static_cast<std::size_t>(result);
  if (errno == EAGAIN || errno == EINTR) return 0;
  throw socket_error(errno);
}

}  // namespace

Socket::Socket(int descriptor, const std::stop_token& stop) : descriptor_(descriptor) {
  watch(stop);
}

Socket::Socket(const config::Endpoint& endpoint, Millis patience, const std::stop_token& stop) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  const std::string port = std::to_string(endpoint.port);
  if (const int code = ::getaddrinfo(endpoint.host.c_str(), port.c_str(), &hints, &first)) {
    throw LinkError(::gai_strerror(code));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(first, ::freeaddrinfo);

  int error = 0;
  for (const addrinfo* address = first; address != nullptr; address = address->ai_next) {
    descriptor_ = ::socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    const bool failed =
        descriptor_ < 0 || ::connect(descriptor_, address->ai_addr, address->ai_addrlen) != 0;
    error = failed ? errno : 0;
    watch(stop);
    if (error == EINPROGRESS) {
      error = ETIMEDOUT;
      socklen_t size = sizeof error;
      if (await(POLLOUT, patience)) ::getsockopt(descriptor_, SOL_SOCKET, SO_ERROR, &error, &size);
    }
    if (error == 0) {
      const int on = 1;
      ::setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
      return;
    }
    close();
  }
  throw socket_error(error);
}

std::size_t Socket::receive_some(Buffer& input, Millis patience) {
  if (!await(POLLIN, patience)) return 0;
  const ssize_t result = ::recv(descriptor_, input.prepare(kReceiveSize), kReceiveSize, 0);
  if (result == 0) throw LinkError("the connection was closed");
  const std::size_t size = bytes_moved(result);
  input.commit(size);
  return size;
}

std::size_t Socket::send_some(std::string_view bytes, Millis patience) {
  const auto attempt = [&] {
    return bytes_moved(
        ::send(descriptor_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL));
  };
  const std::size_t size = attempt();
  return size == 0 && await(POLLOUT, patience) ? attempt() : size;
}

void Socket::send(std::string_view bytes, Millis patience) {
  while (!bytes.empty()) {
    const std::size_t size = send_some(bytes, patience);
    if (size == 0) throw LinkError("it took nothing for repl-timeout");
    bytes.remove_prefix(size);
  }
}

void Socket::watch(const std::stop_token& stop) {
  on_stop_.emplace(stop, [descriptor = descriptor_] { ::shutdown(descriptor, SHUT_RDWR); });
}

bool Socket::await(short event, Millis patience) const {
  pollfd watched{.fd = descriptor_, .events = event};
  const auto timeout = std::clamp<Millis>(patience, 0, std::numeric_limits<int>::max());
  int ready = 0;
  do {
    ready = ::poll(&watched, 1, static_cast<int>(timeout));
  } while (ready < 0 && errno == EINTR);
  return ready > 0;
}

void Socket::close() {
  on_stop_.reset();
  if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
}

}  // namespace cardis::replication
