#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cardis/config/settings.h"
#include "cardis/net/asio.h"

namespace cardis::net {

struct SocketEnds {
  Protocol::endpoint local;
  Protocol::endpoint remote;
};
/// Nothing if the socket is no longer connected.
std::optional<SocketEnds> ends_of(int socket);

/// "127.0.0.1:6379", "[::1]:6379", or a Unix socket's path and ":0", as CLIENT LIST shows them.
std::string describe(const Protocol::endpoint& endpoint);

/// Whether it is a loopback address or a Unix socket.
bool is_local(const Protocol::endpoint& endpoint);

/// Listens on `port` at each `bind` address. One marked with "-" is left out if this machine does
/// not have it; any other failure throws.
std::vector<Acceptor> listen_on_tcp(asio::io_context& context, const config::Settings& settings,
                                    std::uint16_t port);

/// Listens on `unixsocket`, replacing a socket file that nobody serves any more.
Acceptor listen_on_unix_socket(asio::io_context& context, const config::Settings& settings);

/// Turns off Nagle's algorithm and sets `tcp-keepalive`. Unix sockets ignore both.
void tune(int socket, const config::Settings& settings);

}  // namespace cardis::net
