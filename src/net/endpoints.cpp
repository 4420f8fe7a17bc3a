#include "cardis/net/endpoints.h"

#include <netinet/tcp.h>
#include <sys/stat.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <cstring>
#include <format>
#include <stdexcept>

#include "cardis/base/log.h"
#include "cardis/base/text.h"

namespace cardis::net {
namespace {

using Tcp = asio::ip::tcp;
using Unix = asio::local::stream_protocol;

template <class Specific>
Specific::endpoint narrow(const Protocol::endpoint& generic) {
  typename Specific::endpoint specific;
  std::memcpy(specific.data(), generic.data(), generic.size());
  specific.resize(generic.size());
  return specific;
}

bool is_unix(const Protocol::endpoint& endpoint) { return endpoint.protocol().family() == AF_UNIX; }

Tcp::endpoint resolve_bind_address(asio::io_context& context, const std::string& name,
                                   std::uint16_t port) {
  if (name == "*") return {Tcp::v4(), port};
  if (name == "::*") return {Tcp::v6(), port};
  return Tcp::resolver(context)
      .resolve(name, std::to_string(port), Tcp::resolver::numeric_service)
      .begin()
      ->endpoint();
}

bool means_no_such_address(const ErrorCode& error) {
  namespace errc = boost::system::errc;
  return error == errc::address_not_available || error == errc::address_family_not_supported ||
         error == errc::protocol_not_supported;
}

Acceptor listen_at(asio::io_context& context, const Tcp::endpoint& endpoint, int backlog) {
  const Protocol::endpoint generic(endpoint);
  Acceptor acceptor(context, generic.protocol());
  acceptor.set_option(Acceptor::reuse_address(true));
  if (endpoint.address().is_v6()) acceptor.set_option(asio::ip::v6_only(true));
  acceptor.bind(generic);
  acceptor.listen(backlog);
  return acceptor;
}

void remove_abandoned_socket(asio::io_context& context, const std::string& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0 || !S_ISSOCK(status.st_mode)) return;
  ErrorCode error;
  Socket probe(context);
  std::ignore = probe.connect(Unix::endpoint(path), error);
  if (error == asio::error::connection_refused) unlink(path.c_str());
}

std::runtime_error cannot_listen(std::string_view where, const ErrorCode& error) {
  return std::runtime_error(std::format("Cannot listen on {}: {}", where, error.message()));
}

}  // namespace

std::optional<SocketEnds> ends_of(int socket) {
  const auto fill = [socket](Protocol::endpoint& endpoint, auto get_name) {
    auto size = static_cast<socklen_t>(endpoint.capacity());
    if (get_name(socket, endpoint.data(), &size) != 0) return false;
    endpoint.resize(size);
    return true;
  };
  SocketEnds ends;
  if (!fill(ends.local, ::getsockname) || !fill(ends.remote, ::getpeername)) return std::nullopt;
  return ends;
}

std::string describe(const Protocol::endpoint& endpoint) {
  if (is_unix(endpoint)) return narrow<Unix>(endpoint).path() + ":0";
  const Tcp::endpoint tcp = narrow<Tcp>(endpoint);
  const std::string host = tcp.address().to_string();
  return std::format("{}:{}", tcp.address().is_v6() ? '[' + host + ']' : host, tcp.port());
}

bool is_local(const Protocol::endpoint& endpoint) {
  return is_unix(endpoint) || narrow<Tcp>(endpoint).address().is_loopback();
}

std::vector<Acceptor> listen_on_tcp(asio::io_context& context, const config::Settings& settings,
                                    std::uint16_t port) {
  std::vector<Acceptor> acceptors;
  for (const std::string& address : settings.bind) {
    const bool optional = address.starts_with('-');
    const std::string name = address.substr(optional ? 1 : 0);
    try {
      acceptors.push_back(listen_at(context, resolve_bind_address(context, name, port),
                                    static_cast<int>(settings.tcp_backlog)));
    } catch (const boost::system::system_error& error) {
      if (optional && means_no_such_address(error.code())) continue;
      throw cannot_listen(std::format("{} port {}", quote(name), port), error.code());
    }
  }
  return acceptors;
}

Acceptor listen_on_unix_socket(asio::io_context& context, const config::Settings& settings) {
  const std::string& path = settings.unixsocket;
  try {
    remove_abandoned_socket(context, path);
    const Protocol::endpoint endpoint{Unix::endpoint(path)};
    Acceptor acceptor(context, endpoint.protocol());
    acceptor.bind(endpoint);
    const auto mode = static_cast<mode_t>(settings.unixsocketperm);
    if (mode != 0 && chmod(path.c_str(), mode) != 0) {
      throw boost::system::system_error(errno, boost::system::system_category());
    }
    acceptor.listen(static_cast<int>(settings.tcp_backlog));
    return acceptor;
  } catch (const boost::system::system_error& error) {
    throw cannot_listen(quote(path), error.code());
  }
}

void tune(int socket, const config::Settings& settings) {
  const auto set = [&](int level, int option, std::int64_t number) {
    const auto value = static_cast<int>(number);
    setsockopt(socket, level, option, &value, sizeof value);
  };
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  if (settings.tcp_keepalive == 0) return;

  // A silent peer is given up after twice the setting.
  constexpr std::int64_t kProbes = 3;
  constexpr std::int64_t kKernelMostSeconds = 32767;
  const std::int64_t idle = std::min(settings.tcp_keepalive, kKernelMostSeconds);
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, idle);
  set(IPPROTO_TCP, TCP_KEEPINTVL, std::max<std::int64_t>(idle / kProbes, 1));
  set(IPPROTO_TCP, TCP_KEEPCNT, kProbes);
}

}  // namespace cardis::net
