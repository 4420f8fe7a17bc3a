
#include <format>
#include <optional>

#include "commands/arguments/key_arguments.h"
#include "commands/connection/identity.h"
#include "commands/family.h"

namespace cardis::commands::connection {
namespace {

/// Takes a time that depends only on the length of `guess`. `secret` is not empty.
bool matches_secret(std::string_view guess, std::string_view secret) {
  volatile std::size_t difference = guess.size() ^ secret.size();  // volatile: no early exit
  for (std::size_t i = 0; i < guess.size(); ++i) {
    difference = difference | static_cast<unsigned char>(guess[i] ^ secret[i % secret.size()]);
  }
  return difference == 0;
}

void authenticate(Call& call, std::string_view user, std::string_view password) {
  const std::string& secret = call.settings.requirepass;
  if (user != kOnlyUser || (!secret.empty() && !matches_secret(password, secret))) {
    throw CommandError("WRONGPASS invalid username-password pair or user is disabled.");
  }
  call.session.authenticated = true;
}

void auth(Call& call) {
  const bool names_user = call.args.remaining() > 1;
  const std::string_view user = names_user ? call.args.take() : kOnlyUser;
  const std::string_view password = call.args.take();
  call.args.expect_end();
  if (!names_user && call.settings.requirepass.empty()) {
    throw CommandError(
        "ERR AUTH <password> called without any password configured for the default user. Are you "
        "sure your configuration is correct?");
  }
  authenticate(call, user, password);
  call.reply.ok();
}

struct Greeting {
  int protocol;
  Args credentials;
  std::optional<std::string_view> name;
};

Greeting take_greeting(Arguments& args, int current_protocol) {
  if (args.empty()) return {current_protocol};
  const auto protocol = parse_integer(args.take());
  if (!protocol) throw CommandError("ERR Protocol version is not an integer or out of range");
  if (*protocol != 2 && *protocol != 3) throw CommandError("NOPROTO unsupported protocol version");

  Greeting greeting{static_cast<int>(*protocol)};
  while (!args.empty()) {
    if (args.remaining() >= 3 && args.eat("auth")) {
      greeting.credentials = args.take(2);
    } else if (args.remaining() >= 2 && args.eat("setname")) {
      greeting.name = checked_label(args.take());
    } else {
      // A stray word after AUTH may be the rest of a password that has a space in it.
      throw CommandError(std::format("ERR Syntax error in HELLO option '{}'",
                                     greeting.credentials.empty() ? args.peek() : "(redacted)"));
    }
  }
  return greeting;
}

void hello(Call& call) {
  resp::Writer& reply = call.reply;
  const Greeting greeting = take_greeting(call.args, reply.protocol());
  if (!greeting.credentials.empty())
    authenticate(call, greeting.credentials[0], greeting.credentials[1]);
  if (!call.session.authenticated && !call.settings.requirepass.empty()) {
    throw CommandError(
        "NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO "
        "<proto> AUTH <user> <pass> option can be used to authenticate the client and select the "
        "RESP protocol version at the same time");
  }
  if (greeting.name) set_label(call.session, &Session::Labels::name, *greeting.name);

  reply.set_protocol(greeting.protocol);
  reply.map(7);
  reply.bulk("server");
  reply.bulk("redis");
  reply.bulk("version");
  reply.bulk(kRedisVersion);
  reply.bulk("proto");
  reply.integer(greeting.protocol);
  reply.bulk("id");
  reply.integer(call.session.id);
  reply.bulk("mode");
  reply.bulk("standalone");
  reply.bulk("role");
  const bool is_replica =
      call.instance.loading ? call.settings.replicaof.has_value() : call.instance.is_replica.load();
  reply.bulk(is_replica ? "replica" : "master");
  reply.bulk("modules");
  reply.array(0);
}

void ping(Call& call) {
  if (call.args.remaining() > 1) throw wrong_arity("ping");
  if (call.session.is_listening()) {
    call.reply.array(2);
    call.reply.bulk("pong");
    return call.reply.bulk(call.args.empty() ? "" : call.args.take());
  }
  if (call.args.empty()) return call.reply.raw("+PONG\r\n");
  call.reply.bulk(call.args.take());
}

void echo(Call& call) { call.reply.bulk(call.args.take()); }

void select(Call& call) {
  call.session.db = take_database(call);
  call.reply.ok();
}

void quit(Call& call) {
  call.session.state = SessionState::kClosing;
  call.reply.ok();
}

void reset(Call& call) {
  Session& session = call.session;
  session.discard_transaction(call.txn);
  session.subscriber.reset();
  session.db = 0;
  session.authenticated = call.settings.requirepass.empty();
  session.reply_mode = ReplyMode::kOn;
  set_label(session, &Session::Labels::name, "");
  call.reply.set_protocol(2);
  call.reply.status("RESET");
}

void refuse_without_cluster(Call&) {
  throw CommandError("ERR This instance has cluster support disabled");
}

constexpr Command kRows[] = {
    {"auth", -2, kNoAuth | kSecret | kFast | kWhileLoading, kNoKeys, auth, "[username] password",
     "Gives the password. The only user is `default`."},
    {"hello", -1, kNoAuth | kSecret | kFast | kWhileLoading, kNoKeys, hello,
     "[protover [AUTH username password] [SETNAME clientname]]",
     "Chooses RESP2 or RESP3, and describes the server."},
    {"ping", -1, kWhileListening | kFast, kNoKeys, ping, "[message]",
     "Replies PONG, or with the message."},
    {"echo", 2, kFast | kWhileLoading, kNoKeys, echo, "message", "Replies with the message."},
    {"select", 2, kFast | kWhileLoading, kNoKeys, select, "index",
     "Switches this connection to another database."},
    {"quit", -1, kWhileListening | kNoAuth | kUnqueued | kFast | kWhileLoading, kNoKeys, quit, "",
     "Closes the connection once its replies are sent."},
    {"reset", 1, kWhileListening | kNoAuth | kUnqueued | kFast | kWhileLoading, kNoKeys, reset, "",
     "Returns the connection to the state of a new one."},
    {"readonly", 1, kFast | kWhileLoading, kNoKeys, refuse_without_cluster, "",
     "Fails as it does on a Redis that is not in a cluster."},
    {"readwrite", 1, kFast | kWhileLoading, kNoKeys, refuse_without_cluster, "",
     "Fails as it does on a Redis that is not in a cluster."},
};

}  // namespace

Family family() { return {"connection", kRows}; }

}  // namespace cardis::commands::connection
