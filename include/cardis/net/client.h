#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "cardis/base/buffer.h"
#include "cardis/base/function_ref.h"
#include "cardis/net/blocking_stream.h"
#include "cardis/resp/reply.h"

namespace cardis::net {

/// A blocking RESP2 client of Cardis or Redis. Failures throw Error, whose message starts with the
/// server's address.
class Client {
 public:
  explicit Client(const config::Endpoint& server);

  /// Sends `commands`, which holds `count` of them, while passing each reply and its index to
  /// `receive`. A reply lasts only for that call.
  void pipeline(std::string_view commands, std::size_t count,
                FunctionRef<void(std::size_t, const resp::Reply&)> receive);
  /// Sends one command, and returns its error, or nothing if it succeeded.
  std::optional<std::string> attempt(std::initializer_list<std::string_view> command);

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  /// Waits until some of `commands` can be sent or some bytes arrive, and does that.
  void transfer(std::string_view& commands);

  std::string address_;
  std::unique_ptr<BlockingStream> stream_;
  Buffer received_;
};

}  // namespace cardis::net
