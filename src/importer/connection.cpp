#include "importer/connection.h"

#include <format>

namespace cardis::importer {
namespace {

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
  if (!error) error = attempt({"PING"});
  if (!error) return;
  fail(error->starts_with("NOAUTH") ? "a password is needed; put it in CARDIS_PASSWORD" : *error);
}

}  // namespace cardis::importer
