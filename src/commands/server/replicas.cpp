
#include <algorithm>
#include <array>
#include <format>
#include <optional>
#include <string>

#include "commands/host.h"

namespace cardis::commands::replicas {
namespace {

using replication::Node;

Node& node_of(const Call& call) {
  if (host_of(call).replication == nullptr) throw CommandError("ERR replication is not running");
  return *host_of(call).replication;
}

/// Hosts go into INFO, the log and the configuration file as they are.
std::string checked_host(std::string_view host) {
  constexpr std::size_t kLongestHost = 255;
  constexpr std::string_view kHostCharacters =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.:-_%";
  if (host.empty() || host.size() > kLongestHost ||
      host.find_first_not_of(kHostCharacters) != std::string_view::npos) {
    throw CommandError("ERR that is not a host name or an IP address");
  }
  return std::string(host);
}

std::optional<config::Endpoint> take_primary(Arguments& args) {
  const std::string_view host = args.take();
  if (equals_ignoring_case(host, "no") && args.eat("one")) return std::nullopt;
  const auto port = parse_integer<std::uint16_t>(args.take());
  if (!port || *port == 0) throw CommandError("ERR Invalid master port");
  return config::Endpoint{checked_host(host), *port};
}

/// The role changes on another thread, and the session waits for that. A transaction cannot, so
/// there the reply comes at once, and the session waits after EXEC.
void replicaof(Call& call) {
  Node& node = node_of(call);
  const std::optional<config::Endpoint> primary = take_primary(call.args);
  if (node.is_following(primary)) {
    return call.reply.status("OK Already connected to specified master");
  }
  const bool replies_now = call.session.queue.is_open();
  if (replies_now) call.reply.ok();
  node.follow(primary, [ticket = call.session.suspend(), replies_now] {
    ticket.resume([replies_now](Session& session) {
      if (!replies_now) session.reply.ok();
    });
  });
}

replication::Introduction& introduction_of(Session& session) {
  if (!session.introduction.has_value()) session.introduction = replication::Introduction();
  return std::any_cast<replication::Introduction&>(session.introduction);
}

void introduce(replication::Introduction& replica, std::string_view option,
               std::string_view value) {
  const std::string name = to_lower(option);
  if (name == "listening-port") {
    const auto port = parse_integer<std::uint16_t>(value);
    if (!port) throw not_an_integer();
    replica.port = *port;
  } else if (name == "ip-address") {
    replica.ip = checked_host(value);
  } else if (name == "capa") {
    replica.takes_end_mark |= equals_ignoring_case(value, "eof");
    replica.takes_new_id |= equals_ignoring_case(value, "psync2");
    replica.is_cardis |= equals_ignoring_case(value, "cardis");
  } else if (name == "rdb-only") {
    replica.snapshot_only = to_integer(value) != 0;
  } else if (name != "version") {
    throw CommandError(std::format("ERR Unrecognized REPLCONF option: {}", option.substr(0, 128)));
  }
}

void replconf(Call& call) {
  if (call.args.remaining() % 2 != 0) throw syntax_error();
  // These mean something only on a link, and have no reply.
  if (call.args.eat("getack") || call.args.eat("ack")) return;
  while (!call.args.empty()) {
    const std::string_view option = call.args.take();
    introduce(introduction_of(call.session), option, call.args.take());
  }
  call.reply.ok();
}

void serve(Call& call, bool is_psync, std::optional<replication::Point> from) {
  Session& session = call.session;
  if (!session.reply.buffer().empty() || session.subscriber) {
    throw CommandError("ERR SYNC and PSYNC are invalid with pending output");
  }
  node_of(call).serve(session, {introduction_of(session), is_psync, std::move(from)});
}

void sync(Call& call) { serve(call, false, std::nullopt); }

void psync(Call& call) {
  const std::string id(call.args.take());
  // A replica names the first byte that it lacks, counting from 1.
  const std::int64_t offset = std::max<std::int64_t>(call.args.take_integer(), 0) - 1;
  call.args.expect_end();
  serve(call, true, id == "?" ? std::nullopt : std::optional(replication::Point{id, offset}));
}

void wait(Call& call) {
  const std::int64_t replicas = call.args.take_integer();
  const auto timeout = parse_integer(call.args.take());
  if (!timeout) throw CommandError("ERR timeout is not an integer or out of range");
  if (*timeout < 0) throw CommandError("ERR timeout is negative");
  node_of(call).wait(call.session, replicas, *timeout == 0 ? std::nullopt : timeout);
}

void role(Call& call) {
  constexpr std::array<std::string_view, 5> kLinkStates = {"connect", "connecting", "sync",
                                                           "connected", "none"};
  replication::Status status = host_of(call).replication_status();
  resp::Writer& reply = call.reply;
  if (const auto& link = status.link) {
    reply.array(5);
    reply.bulk("slave");
    reply.bulk(link->primary.host);
    reply.integer(link->primary.port);
    reply.bulk(kLinkStates.at(static_cast<std::size_t>(link->state)));
    reply.integer(link->state == replication::LinkState::kConnected ? status.history.end.offset
                                                                    : -1);
    return;
  }
  std::erase_if(status.replicas,
                [](const auto& one) { return one.state != replication::ReplicaState::kOnline; });
  reply.array(3);
  reply.bulk("master");
  reply.integer(status.history.end.offset);
  reply.array(status.replicas.size());
  for (const replication::ReplicaStatus& replica : status.replicas) {
    reply.array(3);
    reply.bulk(replica.ip);
    reply.bulk(std::to_string(replica.port));
    reply.bulk(std::to_string(replica.acknowledged));
  }
}

constexpr Command kRows[] = {
    {"replicaof", 3, kAdmin, kNoKeys, replicaof, "<host port | NO ONE>",
     "Makes this server a replica of another, whose data replaces its own, or a primary again."},
    {"slaveof", 3, kAdmin, kNoKeys, replicaof, "<host port | NO ONE>",
     "The old name of REPLICAOF."},
    {"role", 1, kWhileLoading, kNoKeys, role, "",
     "Tells whether this is a primary or a replica, and how far replication has got."},
    {"wait", 3, 0, kNoKeys, wait, "numreplicas timeout",
     "Waits until that many replicas have every write so far, and counts those that do."},
    {"replconf", -1, kAdmin | kNoMulti | kWhileLoading, kNoKeys, replconf,
     "[option value [option value ...]]", "Lets a replica describe itself and acknowledge writes."},
    {"psync", -3, kAdmin | kNoMulti, kNoKeys, psync, "replicationid offset",
     "Makes this connection a replica's, resuming the stream of writes if it can."},
    {"sync", 1, kAdmin | kNoMulti, kNoKeys, sync, "",
     "Makes this connection a replica's, starting with a snapshot."},
};

}  // namespace

Family family() { return {"server", kRows}; }

}  // namespace cardis::commands::replicas
