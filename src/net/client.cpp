#include "cardis/net/client.h"

#include <format>

#include "cardis/resp/request.h"

namespace cardis::net {
namespace {

constexpr Millis kConnectPatience = 10'000;
constexpr Millis kLongestSilence = 60'000;
constexpr std::size_t kLongestReply = 1024 * 1024;

}  // namespace

Client::Client(const config::Endpoint& server)
    : address_(std::format("{}:{}", server.host, server.port)) {
  try {
    stream_ = std::make_unique<BlockingStream>(server, kConnectPatience);
  } catch (const Error& error) {
    fail(error.what());
  }
}

void Client::pipeline(std::string_view commands, std::size_t count,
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

std::optional<std::string> Client::attempt(std::initializer_list<std::string_view> command) {
  Buffer request;
  resp::append_command(request, command);
  std::optional<std::string> error;
  pipeline(request.view(), 1, [&](std::size_t, const resp::Reply& reply) {
    if (reply.is_error()) error = reply.text;
  });
  return error;
}

void Client::transfer(std::string_view& commands) {
  try {
    const auto ready = stream_->await({true, !commands.empty()}, kLongestSilence);
    if (ready.readable) {
      stream_->receive_some(received_, 0);
    } else if (ready.writable) {
      commands.remove_prefix(stream_->send_some(commands, 0));
    } else {
      throw Error("no answer for a minute");
    }
  } catch (const Error& error) {
    fail(error.what());
  }
}

void Client::fail(std::string_view cause) const {
  throw Error(std::format("{}: {}", address_, cause));
}

}  // namespace cardis::net
