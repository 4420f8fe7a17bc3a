#include "importer/connection.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <format>
#include <memory>
#include <system_error>

#include "cardis/resp/request.h"

namespace cardis::importer {
namespace {

constexpr int kConnectSeconds = 10;
constexpr int kSilenceSeconds = 60;
constexpr std::size_t kReceiveBytes = 64 * 1024;
constexpr std::size_t kLongestReply = 1024 * 1024;

std::string last_system_error() { return std::generic_category().message(errno); }

}  // namespace

Connection::Socket::~Socket() {
  if (descriptor >= 0) ::close(descriptor);
}

Connection::Connection(const ServerOptions& server)
    : address_(std::format("{}:{}", server.host, server.port)) {
  connect(server);
  greet(server);
}

void Connection::connect(const ServerOptions& server) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const std::string port = std::to_string(server.port);
  if (const int error = ::getaddrinfo(server.host.c_str(), port.c_str(), &hints, &found)) {
    fail(::gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(found, ::freeaddrinfo);
  std::string cause;
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    Socket candidate{::socket(address->ai_family, SOCK_STREAM, 0)};
    const timeval patience{.tv_sec = kConnectSeconds};
    const int on = 1;
    ::setsockopt(candidate.descriptor, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    ::setsockopt(candidate.descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (::connect(candidate.descriptor, address->ai_addr, address->ai_addrlen) == 0) {
      std::swap(socket_.descriptor, candidate.descriptor);
      return;
    }
    cause = errno == EINPROGRESS ? "no answer" : last_system_error();
  }
  fail(cause + "; check --host and --port");
}

void Connection::greet(const ServerOptions& server) {
  std::optional<std::string> error;
  if (!server.user.empty()) {
    error = attempt({"AUTH", server.user, server.password});
  } else if (!server.password.empty()) {
    error = attempt({"AUTH", server.password});
  }
  if (!error && server.database != 0) error = attempt({"SELECT", std::to_string(server.database)});
  if (!error) error = attempt({"PING"});
  if (!error) return;
  fail(error->starts_with("NOAUTH") ? "a password is needed; put it in CARDIS_PASSWORD" : *error);
}

void Connection::pipeline(std::string_view commands, std::size_t count,
                          FunctionRef<void(std::size_t, const resp::Reply&)> receive) {
  for (std::size_t index = 0; index < count;) {
    transfer(commands);
    std::string_view rest = received_.view();
    while (index < count) {
      const std::optional<resp::Reply> reply = resp::take_reply(rest);
      if (!reply) break;
      receive(index++, *reply);
    }
    received_.consume(received_.size() - rest.size());
    if (received_.size() > kLongestReply) fail("this is not a Cardis or Redis server");
  }
}

std::optional<std::string> Connection::attempt(std::initializer_list<std::string_view> command) {
  Buffer request;
  resp::append_command(request, command);
  std::optional<std::string> error;
  pipeline(request.view(), 1, [&](std::size_t, const resp::Reply& reply) {
    if (reply.is_error()) error = reply.text;
  });
  return error;
}

void Connection::transfer(std::string_view& commands) {
  pollfd ready{socket_.descriptor, static_cast<short>(POLLIN | (commands.empty() ? 0 : POLLOUT))};
  if (::poll(&ready, 1, kSilenceSeconds * 1000) == 0) fail("no answer for a minute");
  if ((ready.revents & ~POLLOUT) != 0) {
    const ssize_t count = ::recv(ready.fd, received_.prepare(kReceiveBytes), kReceiveBytes, 0);
    if (count <= 0) fail(count == 0 ? "the server closed the connection" : last_system_error());
    received_.commit(static_cast<std::size_t>(count));
  } else if (ready.revents != 0) {
    const ssize_t count =
        ::send(ready.fd, commands.data(), commands.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN) fail(last_system_error());
    if (count > 0) commands.remove_prefix(static_cast<std::size_t>(count));
  }
}

void Connection::fail(std::string_view cause) const {
  throw std::runtime_error(std::format("{}: {}", address_, cause));
}

}  // namespace cardis::importer
