#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>

#include "cardis/base/buffer.h"
#include "cardis/base/function_ref.h"
#include "cardis/importer/options.h"
#include "cardis/resp/reply.h"

namespace cardis::importer {

/// A blocking connection to Cardis or Redis. Failures throw std::runtime_error.
class Connection {
 public:
  /// Connects, authenticates and selects the database.
  explicit Connection(const ServerOptions& server);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  /// Sends `commands`, which holds `count` of them, while passing each reply and its index to
  /// `receive`. A reply lasts only for that call.
  void pipeline(std::string_view commands, std::size_t count,
                FunctionRef<void(std::size_t, const resp::Reply&)> receive);
  /// Sends one command, and returns its error, or nothing if it succeeded.
  std::optional<std::string> attempt(std::initializer_list<std::string_view> command);

 private:
  struct Socket {
    int descriptor = -1;
    ~Socket();
  };

  void connect(const ServerOptions& server);
  void greet(const ServerOptions& server);
  /// Waits until some of `commands` can be sent or some bytes arrive, and does that.
  void transfer(std::string_view& commands);
  [[noreturn]] void fail(std::string_view cause) const;

  std::string address_;
  Socket socket_;
  Buffer received_;
};

}  // namespace cardis::importer
