
#include <algorithm>
#include <format>
#include <optional>
#include <string>
#include <vector>

#include "cardis/engine/instance.h"
#include "commands/connection/identity.h"
#include "commands/family.h"
#include "commands/introspection/help.h"

namespace cardis::commands::client {
namespace {

/// Selects clients. An empty member selects all.
struct Filter {
  std::vector<std::int64_t> ids;  ///< Sorted.
  std::optional<ClientKind> kind;
  std::optional<std::string_view> address;
  std::optional<std::string_view> local_address;
  std::optional<std::int64_t> least_age;
  const Session* spared = nullptr;

  bool selects(const Session& session, Millis now) const {
    return &session != spared &&
           (ids.empty() ||
            std::ranges::binary_search(ids, static_cast<std::int64_t>(session.id))) &&
           (!kind || *kind == session.status.kind) && (!address || *address == session.address) &&
           (!local_address || *local_address == session.local_address) &&
           (!least_age || (now - session.connected_at) / 1000 >= *least_age);
  }
};

ClientKind parse_kind(std::string_view word) {
  const std::string name = to_lower(word);
  if (name == "normal") return ClientKind::kNormal;
  if (name == "replica" || name == "slave") return ClientKind::kReplica;
  if (name == "master") return ClientKind::kPrimary;
  if (name == "pubsub") return ClientKind::kSubscriber;
  throw CommandError(std::format("ERR Unknown client type '{}'", word));
}

std::string flags_of(const Session::Status& status) {
  std::string flags;
  if (status.kind == ClientKind::kReplica) flags += 'S';
  if (status.kind == ClientKind::kPrimary) flags += 'M';
  if (status.kind == ClientKind::kSubscriber) flags += 'P';
  if (status.queued_commands >= 0) flags += 'x';
  if (status.suspended) flags += 'b';
  return flags.empty() ? "N" : flags;
}

/// A line of CLIENT LIST. The session may belong to another thread. The fields that are always 0
/// describe parts that a connection here lacks, and redis-py 4 fails without them.
std::string describe(const Session& session, Millis now) {
  const Session::Status& status = session.status;
  const auto seconds_since = [&](Millis time) { return std::max<Millis>(now - time, 0) / 1000; };
  const Command* last_command = status.last_command;
  const std::lock_guard lock(session.labels_mutex);
  return std::format(
      "id={} addr={} laddr={} fd={} name={} age={} idle={} flags={} db={} sub={} psub=0 ssub=0 "
      "multi={} watch={} qbuf={} qbuf-free=0 argv-mem=0 multi-mem={} obl=0 oll=0 omem={} "
      "tot-mem={} cmd={} user={} resp={} lib-name={} lib-ver={} tot-cmds={}\n",
      session.id, session.address, session.local_address, session.socket, session.labels.name,
      seconds_since(session.connected_at),
      seconds_since(std::max(session.connected_at, status.active_at.get())), flags_of(status),
      status.db.get(), status.subscriptions.get(), status.queued_commands.get(),
      status.watched_keys.get(), status.input_bytes.get(), status.queued_bytes.get(),
      status.output_bytes.get(), status.input_bytes + status.queued_bytes + status.output_bytes,
      last_command != nullptr ? last_command->name : "NULL", kOnlyUser, status.protocol.get(),
      session.labels.library_name, session.labels.library_version, status.commands.get());
}

void id(Call& call) { call.reply.integer(call.session.id); }

void setname(Call& call) {
  set_label(call.session, &Session::Labels::name, checked_label(call.args.take()));
  call.reply.ok();
}

void getname(Call& call) {
  const std::lock_guard lock(call.session.labels_mutex);
  if (call.session.labels.name.empty()) return call.reply.null();
  call.reply.bulk(call.session.labels.name);
}

void setinfo(Call& call) {
  const std::string_view attribute = call.args.peek();
  const bool is_name = call.args.eat("lib-name");
  if (!is_name && !call.args.eat("lib-ver")) {
    throw CommandError(std::format("ERR Unrecognized option '{}'", attribute));
  }
  set_label(call.session,
            is_name ? &Session::Labels::library_name : &Session::Labels::library_version,
            checked_label(call.args.take(), attribute));
  call.reply.ok();
}

void info(Call& call) {
  call.session.publish_status();
  call.reply.verbatim(describe(call.session, call.txn.now()));
}

void list(Call& call) {
  Filter filter;
  if (call.args.remaining() == 2 && call.args.eat("type")) {
    filter.kind = parse_kind(call.args.take());
  } else if (call.args.remaining() >= 2 && call.args.eat("id")) {
    for (const std::string_view word : call.args.take_rest()) {
      const auto number = parse_integer(word);
      if (!number) throw CommandError("ERR Invalid client ID");
      filter.ids.push_back(*number);
    }
    std::ranges::sort(filter.ids);
  }
  call.args.expect_end();

  call.session.publish_status();
  std::string lines;
  call.instance.clients.for_each([&](const Session& session) {
    if (filter.selects(session, call.txn.now())) lines += describe(session, call.txn.now());
  });
  call.reply.verbatim(lines);
}

Filter take_kill_filter(Call& call) {
  Filter filter{.spared = &call.session};
  while (!call.args.empty()) {
    const std::string name = to_lower(call.args.take());
    const std::string_view value = call.args.take();
    if (name == "id") {
      filter.ids = {parse_integer(value).value_or(0)};
      if (filter.ids.front() < 1) throw CommandError("ERR client-id should be greater than 0");
    } else if (name == "type") {
      filter.kind = parse_kind(value);
    } else if (name == "addr") {
      filter.address = value;
    } else if (name == "laddr") {
      filter.local_address = value;
    } else if (name == "user") {
      if (value != kOnlyUser) throw CommandError(std::format("ERR No such user '{}'", value));
    } else if (name == "maxage") {
      filter.least_age = parse_integer(value);
      if (!filter.least_age) throw CommandError("ERR maxage is not an integer or out of range");
      if (*filter.least_age < 1) throw CommandError("ERR maxage should be greater than 0");
    } else if (name == "skipme" && equals_ignoring_case(value, "yes")) {
      filter.spared = &call.session;
    } else if (name == "skipme" && equals_ignoring_case(value, "no")) {
      filter.spared = nullptr;
    } else {
      throw syntax_error();
    }
  }
  return filter;
}

void kill(Call& call) {
  const bool by_bare_address = call.args.remaining() == 1;
  const Filter filter =
      by_bare_address ? Filter{.address = call.args.take()} : take_kill_filter(call);
  std::size_t killed = 0;
  call.instance.clients.for_each([&](const Session& session) {
    if (!filter.selects(session, call.txn.now())) return;
    ++killed;
    if (&session == &call.session) {
      call.session.state = SessionState::kClosing;
    } else {
      session.mailbox([](Session& victim) { victim.state = SessionState::kKilled; });
    }
  });
  if (!by_bare_address) return call.reply.integer(killed);
  if (killed == 0) throw CommandError("ERR No such client");
  call.reply.ok();
}

void reply(Call& call) {
  ReplyMode& mode = call.session.reply_mode;
  if (call.args.eat("on")) {
    mode = ReplyMode::kOn;
    call.reply.ok();
  } else if (call.args.eat("off")) {
    mode = ReplyMode::kOff;
  } else if (call.args.eat("skip")) {
    if (mode != ReplyMode::kOff) mode = ReplyMode::kSkipNext;
  } else {
    throw syntax_error();
  }
}

constexpr Command kRows[] = {
    {"client", -2, 0, kNoKeys, nullptr, "", "Inspects and manages connections."},
    {"client|id", 2, kFast | kWhileLoading, kNoKeys, id, "", "Gives this connection's id."},
    {"client|setname", 3, kFast | kWhileLoading, kNoKeys, setname, "name",
     "Names this connection."},
    {"client|getname", 2, kFast | kWhileLoading, kNoKeys, getname, "",
     "Gives this connection's name."},
    {"client|setinfo", 4, kFast | kWhileLoading, kNoKeys, setinfo,
     "<LIB-NAME name | LIB-VER version>", "Records which client library this connection uses."},
    {"client|info", 2, kWhileLoading, kNoKeys, info, "", "Describes this connection."},
    {"client|list", -2, kAdmin | kWhileLoading, kNoKeys, list,
     "[TYPE <NORMAL | MASTER | REPLICA | PUBSUB> | ID id [id ...]]",
     "Describes connections, one on each line."},
    {"client|kill", -3, kAdmin | kWhileLoading, kNoKeys, kill,
     "[ip:port] [ID id] [TYPE <NORMAL | MASTER | REPLICA | PUBSUB>] [USER username] [ADDR ip:port] "
     "[LADDR ip:port] [SKIPME <YES | NO>] [MAXAGE seconds]",
     "Closes the connection from an address, or those that pass every filter."},
    {"client|reply", 3, kNoMulti | kFast | kWhileLoading, kNoKeys, reply, "<ON | OFF | SKIP>",
     "Turns this connection's replies on or off, or drops the next one."},
    {"client|help", 2, kWhileLoading, kNoKeys, list_subcommands, "", "Lists these subcommands."},
};

}  // namespace

Family family() { return {"connection", kRows}; }

}  // namespace cardis::commands::client
