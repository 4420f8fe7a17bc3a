#include "server/live_server.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <chrono>
#include <span>
#include <stdexcept>

#include "cardis/commands/host.h"

namespace cardis::testing {
namespace {

constexpr timeval kPatience{.tv_sec = 60};

config::Settings with_addresses(config::Settings settings, const TempDirectory& directory) {
  log::set_level(log::Level::kNothing);
  settings.port = free_port();
  settings.unixsocket = directory.path() + "/socket";
  settings.io_threads = 2;
  return settings;
}

std::string reply_text(const redisReply& reply) {
  if (reply.type == REDIS_REPLY_NIL) return "nil";
  if (reply.type == REDIS_REPLY_INTEGER) return std::to_string(reply.integer);
  if (reply.type != REDIS_REPLY_ARRAY) return {reply.str, reply.len};
  std::string text;
  for (const redisReply* element : std::span(reply.element, reply.elements)) {
    text += (text.empty() ? "" : ",") + reply_text(*element);
  }
  return text;
}

}  // namespace

std::uint16_t free_port() {
  const int probe = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const bool bound = bind(probe, generic, size) == 0 && getsockname(probe, generic, &size) == 0;
  close(probe);
  if (!bound) throw std::runtime_error("no free port");
  return ntohs(address.sin_port);
}

LiveServer::LiveServer(config::Settings settings)
    : config(with_addresses(std::move(settings), directory)),
      instance(config, system_clock()),
      server_(instance),
      thread_([this] { server_.run(); }) {}

LiveServer::~LiveServer() {
  server_.stop();
  thread_.join();
}

SocketClient::SocketClient(const LiveServer& server, const std::string& host)
    : context_(host.starts_with('/') ? redisConnectUnix(host.c_str())
                                     : redisConnect(host.c_str(), server.config.current()->port),
               redisFree) {
  if (connected()) redisSetTimeout(context_.get(), kPatience);
}

bool SocketClient::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0) return false;
    bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
  return true;
}

std::string SocketClient::read() {
  void* reply = nullptr;
  if (redisGetReply(context_.get(), &reply) != REDIS_OK) {
    return errno == EAGAIN && context_->err == REDIS_ERR_IO ? "timed out" : "closed";
  }
  const std::unique_ptr<void, decltype(&freeReplyObject)> owner(reply, freeReplyObject);
  return reply_text(*static_cast<redisReply*>(reply));
}

bool eventually(FunctionRef<bool()> condition) {
  for (int attempt = 0; attempt < 3000; ++attempt) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return false;
}

}  // namespace cardis::testing
