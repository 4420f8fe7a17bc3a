#pragma once

#include <hiredis/hiredis.h>

#include <memory>
#include <string>
#include <string_view>
#include <thread>

#include "cardis/base/function_ref.h"
#include "cardis/commands/host.h"
#include "cardis/server/server.h"
#include "support/temp_directory.h"

namespace cardis::testing {

std::uint16_t free_port();

/// A server without persistence, on two loops, listening on a free loopback port and a Unix socket.
class LiveServer {
 public:
  explicit LiveServer(config::Settings settings = {});
  ~LiveServer();

  TempDirectory directory;
  config::Config config;
  commands::Host instance;

 private:
  server::Server server_;
  std::thread thread_;
};

/// A blocking hiredis connection.
class SocketClient {
 public:
  /// `host` is an IP address or a socket's path.
  explicit SocketClient(const LiveServer& server, const std::string& host = "127.0.0.1");

  bool connected() const { return context_->err == 0; }
  int descriptor() const { return context_->fd; }

  /// Writes bytes as they are. Returns false if the connection breaks first.
  bool send(std::string_view bytes);
  /// The next reply as text, with array elements joined by commas, or "closed".
  std::string read();
  std::string run(const std::string& line) {
    send(line + "\r\n");
    return read();
  }

 private:
  std::unique_ptr<redisContext, decltype(&redisFree)> context_;
};

/// Polls until `condition` holds, and returns false if it never does.
bool eventually(FunctionRef<bool()> condition);

}  // namespace cardis::testing
