#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "cardis/base/glob.h"
#include "cardis/engine/instance.h"
#include "commands/family.h"
#include "commands/introspection/help.h"
#include "commands/introspection/syntax.h"

namespace cardis::commands::introspection {
namespace {

using resp::Writer;
using Rows = std::vector<const Command*>;
using Names = std::vector<std::string>;

/// The release that brought every command so far. redis-cli's help needs one.
constexpr std::string_view kSince = "0.1.0";

void write_pair(Writer& reply, std::string_view name, std::string_view value) {
  reply.bulk(name);
  reply.bulk(value);
}

void write_pair(Writer& reply, std::string_view name, int value) {
  reply.bulk(name);
  reply.integer(value);
}

void write_names(Writer& reply, const Names& names) {
  reply.set(names.size());
  for (const std::string& name : names) reply.status(name);
}

Names flags_of(const Command& command) {
  static constexpr std::pair<Flags, std::string_view> kNames[] = {
      {kWrite, "write"},    {kReadOnly, "readonly"},    {kDenyOom, "denyoom"},
      {kAdmin, "admin"},    {kWhileLoading, "loading"}, {kFast, "fast"},
      {kNoAuth, "no_auth"}, {kNoMulti, "no_multi"},
  };
  Names names;
  for (const auto& [flag, name] : kNames) {
    if (command.has(flag)) names.emplace_back(name);
  }
  if (std::ranges::any_of(command.keys.specs(), &KeySpec::is_counted))
    names.emplace_back("movablekeys");
  return names;
}

Names categories_of(const Command& command) {
  Names names;
  if (command.has(kWrite)) names.emplace_back("@write");
  if (command.has(kReadOnly)) names.emplace_back("@read");
  if (command.group == "generic") {
    names.emplace_back("@keyspace");
  } else if (command.group == "transactions") {
    names.emplace_back("@transaction");
  } else if (command.group != "server") {
    names.push_back("@" + std::string(command.group));
  }
  if (command.has(kAdmin)) names.emplace_back("@admin");
  names.emplace_back(command.has(kFast) ? "@fast" : "@slow");
  return names;
}

/// Starts a step of a key specification; `fields` pairs follow.
void write_step(Writer& reply, std::string_view step, std::string_view type, std::size_t fields) {
  reply.bulk(step);
  reply.map(2);
  write_pair(reply, "type", type);
  reply.bulk("spec");
  reply.map(fields);
}

Names flags_of(const Command& command, KeyRole role) {
  switch (role) {
    case KeyRole::kRead:
      return {command.has(kMayWrite) ? "RW" : "RO", "access"};
    case KeyRole::kUpdate:
      return {"RW", "access", "update"};
    case KeyRole::kReplace:
      return {"OW", "update"};
    case KeyRole::kRemove:
      return {"RM", "delete"};
  }
  std::unreachable();
}

void write_key_spec(Writer& reply, const Command& command, const KeySpec& keys) {
  reply.map(3);
  reply.bulk("flags");
  write_names(reply, flags_of(command, keys.role));
  write_step(reply, "begin_search", "index", 1);
  write_pair(reply, "index", keys.is_counted() ? keys.first - 1 : keys.first);
  write_step(reply, "find_keys", keys.is_counted() ? "keynum" : "range", 3);
  if (keys.is_counted()) {
    write_pair(reply, "keynumidx", 0);
    write_pair(reply, "firstkey", 1);
    write_pair(reply, "keystep", keys.step);
  } else {
    write_pair(reply, "lastkey", keys.last == kLast ? -1 : keys.last - keys.first);
    write_pair(reply, "keystep", keys.step);
    write_pair(reply, "limit", 0);
  }
}

/// The first, last and step of the keys at fixed positions, for clients that read no key specs.
std::array<int, 3> key_range(std::span<const KeySpec> specs) {
  if (specs.empty() || specs.front().is_counted()) return {};
  const KeySpec& head = specs.front();
  const KeySpec& tail = specs.back();
  if (specs.size() == 1 || tail.is_counted()) return {head.first, head.last, head.step};
  return {head.first, tail.last, tail.first - head.last};
}

void write_info(Writer& reply, const Command& command) {
  reply.array(10);
  reply.bulk(command.name);
  reply.integer(command.arity);
  write_names(reply, flags_of(command));
  for (const int position : key_range(command.keys.specs())) reply.integer(position);
  write_names(reply, categories_of(command));
  reply.set(0);  // tips for cluster clients
  reply.set(command.keys.specs().size());
  for (const KeySpec& keys : command.keys.specs()) write_key_spec(reply, command, keys);
  reply.set(command.subcommands.size());
  for (const Command& subcommand : command.subcommands) write_info(reply, subcommand);
}

std::string_view type_of(const SyntaxNode& node) {
  switch (node.type) {
    case SyntaxNode::Type::kToken:
      return "pure-token";
    case SyntaxNode::Type::kOneOf:
      return "oneof";
    case SyntaxNode::Type::kBlock:
      return "block";
    case SyntaxNode::Type::kValue:
      break;
  }
  return node.name.ends_with("key") ? "key" : "string";
}

void write_arguments(Writer& reply, const std::vector<SyntaxNode>& nodes) {
  reply.bulk("arguments");
  reply.array(nodes.size());
  for (const SyntaxNode& node : nodes) {
    Names flags;
    if (node.optional) flags.emplace_back("optional");
    if (node.multiple) flags.emplace_back("multiple");
    reply.map(2 + (node.token.empty() ? 0 : 1) + (flags.empty() ? 0 : 1) +
              (node.children.empty() ? 0 : 1));
    write_pair(reply, "name", node.name);
    write_pair(reply, "type", type_of(node));
    if (!node.token.empty()) write_pair(reply, "token", node.token);
    if (!flags.empty()) {
      reply.bulk("flags");
      write_names(reply, flags);
    }
    if (!node.children.empty()) write_arguments(reply, node.children);
  }
}

/// Writes one pair of a map.
void write_docs(Writer& reply, const Command& command) {
  const std::vector<SyntaxNode> arguments = parse_syntax(command.syntax);
  reply.bulk(command.name);
  reply.map(3 + (arguments.empty() ? 0 : 1) + (command.subcommands.empty() ? 0 : 1));
  write_pair(reply, "summary", command.summary);
  write_pair(reply, "since", kSince);
  write_pair(reply, "group", command.group);
  if (!arguments.empty()) write_arguments(reply, arguments);
  if (command.subcommands.empty()) return;
  reply.bulk("subcommands");
  reply.map(command.subcommands.size());
  for (const Command& subcommand : command.subcommands) write_docs(reply, subcommand);
}

Rows top_level_rows(const CommandTable& table) {
  Rows rows;
  for (const Command& row : table.rows()) {
    if (!row.is_subcommand) rows.push_back(&row);
  }
  return rows;
}

/// The rows that the arguments name, with null for an unknown name. No arguments means all.
Rows take_rows(Call& call) {
  if (call.args.empty()) return top_level_rows(call.instance.commands);
  Rows rows;
  for (const std::string_view name : call.args.take_rest())
    rows.push_back(call.instance.commands.find(name));
  return rows;
}

void count(Call& call) { call.reply.integer(top_level_rows(call.instance.commands).size()); }

void info(Call& call) {
  const Rows rows = take_rows(call);
  call.reply.array(rows.size());
  for (const Command* row : rows) {
    if (row == nullptr) {
      call.reply.null();
    } else {
      write_info(call.reply, *row);
    }
  }
}

void docs(Call& call) {
  Rows rows = take_rows(call);
  std::erase(rows, nullptr);
  call.reply.map(rows.size());
  for (const Command* row : rows) write_docs(call.reply, *row);
}

void list(Call& call) {
  Rows rows;
  for (const Command& row : call.instance.commands.rows()) rows.push_back(&row);
  if (call.args.eat("filterby")) {
    const std::string filter = to_lower(call.args.take());
    const std::string value = to_lower(call.args.take());
    if (filter == "pattern") {
      const Glob glob(value);
      std::erase_if(rows, [&](const Command* row) { return !glob.matches(row->name); });
    } else if (filter == "aclcat") {
      std::erase_if(rows, [category = "@" + value](const Command* row) {
        const Names categories = categories_of(*row);
        return std::ranges::find(categories, category) == categories.end();
      });
    } else if (filter == "module") {
      rows.clear();
    } else {
      throw syntax_error();
    }
  }
  call.args.expect_end();
  call.reply.array(rows.size());
  for (const Command* row : rows) call.reply.bulk(row->name);
}

void getkeys(Call& call) {
  const Args request = call.args.take_rest();
  const Command* command = call.instance.commands.identify(request);
  if (command == nullptr) throw CommandError("ERR Invalid command specified");
  if (command->keys.empty()) throw CommandError("ERR The command has no key arguments");
  if (!command->accepts(request.size()))
    throw CommandError("ERR Invalid number of arguments specified for command");

  std::vector<std::string_view> keys;
  for (const KeySpec& spec : command->keys.specs()) {
    const std::size_t before = keys.size();
    spec.for_each(request, [&](std::string_view key) { keys.push_back(key); });
    const std::size_t found = keys.size() - before;
    const std::string_view count = request[static_cast<std::size_t>(spec.first - 1)];
    if (spec.is_counted() && (found == 0 || parse_integer<std::size_t>(count) != found)) {
      throw CommandError("ERR Invalid arguments specified for command");
    }
  }
  call.reply.array(keys.size());
  for (const std::string_view key : keys) call.reply.bulk(key);
}

constexpr Command kRows[] = {
    {"command", -1, kWhileLoading, kNoKeys, info, "",
     "Gives the arity, flags and key positions of every command."},
    {"command|count", 2, kWhileLoading, kNoKeys, count, "", "Counts the commands."},
    {"command|info", -2, kWhileLoading, kNoKeys, info, "[name [name ...]]",
     "Gives the arity, flags and key positions of commands."},
    {"command|docs", -2, kWhileLoading, kNoKeys, docs, "[name [name ...]]",
     "Gives the summary and arguments of commands, from which redis-cli shows hints."},
    {"command|list", -2, kWhileLoading, kNoKeys, list,
     "[FILTERBY <MODULE name | ACLCAT category | PATTERN pattern>]",
     "Lists the names of commands."},
    {"command|getkeys", -3, kWhileLoading, kNoKeys, getkeys, "command [arg [arg ...]]",
     "Picks out the keys of a request."},
    {"command|help", 2, kWhileLoading, kNoKeys, list_subcommands, "", "Lists these subcommands."},
};

}  // namespace

Family family() { return {"server", kRows}; }

}  // namespace cardis::commands::introspection
