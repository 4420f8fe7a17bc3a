#include "importer/connection.h"

#include <chrono>
#include <cstdio>
#include <format>
#include <print>
#include <thread>

#include "importer/interruption.h"

namespace cardis::importer {
namespace {

constexpr std::chrono::minutes kLongestLoad{10};
constexpr std::chrono::milliseconds kPauseBetweenPings{100};

/// Pings until the server has loaded its data, within reason. Returns the last error, if any.
std::optional<std::string> await_loaded(net::Client& client) {
  const auto deadline = std::chrono::steady_clock::now() + kLongestLoad;
  for (bool told = false;; told = true) {
    std::optional<std::string> error = client.attempt({"PING"});
    if (!error || !error->starts_with("LOADING")) return error;
    if (interruption() != 0 || std::chrono::steady_clock::now() >= deadline) return error;
    if (!told) {
      std::println(stderr, "Waiting up to {} minutes for the server to load its data",
                   kLongestLoad.count());
    }
    std::this_thread::sleep_for(kPauseBetweenPings);
  }
}

net::Client connect(const ServerOptions& server) {
  try {
    return net::Client({server.host, server.port});
  } catch (const net::Error& error) {
    throw net::Error(std::format("{}; check --host and --port", error.what()));
  }
}

}  // namespace

Connection::Connection(const ServerOptions& server) : Client(connect(server)) { greet(server); }

void Connection::greet(const ServerOptions& server) {
  std::optional<std::string> error;
  if (!server.user.empty()) {
    error = attempt({"AUTH", server.user, server.password});
  } else if (!server.password.empty()) {
    error = attempt({"AUTH", server.password});
  }
  if (!error && server.database != 0) error = attempt({"SELECT", std::to_string(server.database)});
  if (!error) error = await_loaded(*this);
  if (!error) return;
  fail(error->starts_with("NOAUTH") ? "a password is needed; put it in CARDIS_PASSWORD" : *error);
}

}  // namespace cardis::importer
