#include <gmock/gmock.h>

#include <algorithm>

#include "commands/introspection/syntax.h"
#include "support/command_test.h"

namespace cardis::testing {
namespace {

using commands::parse_syntax;
using commands::SyntaxNode;

using Introspection = CommandTest;

/// A syntax tree as text: `?` marks an optional node and `+` one that repeats.
std::string outline(const std::vector<SyntaxNode>& nodes, std::string_view separator = " ") {
  std::string text;
  for (const SyntaxNode& node : nodes) {
    if (!text.empty()) text += separator;
    text += node.token;
    if (!node.token.empty() && node.type != SyntaxNode::Type::kToken) text += ":";
    if (node.type == SyntaxNode::Type::kValue) text += node.name;
    if (node.type == SyntaxNode::Type::kOneOf) text += "<" + outline(node.children, "|") + ">";
    if (node.type == SyntaxNode::Type::kBlock) text += "(" + outline(node.children) + ")";
    text.append(node.multiple ? "+" : "").append(node.optional ? "?" : "");
  }
  return text;
}

int fewest_words(const SyntaxNode& node) {
  if (node.optional) return 0;
  int words = node.type == SyntaxNode::Type::kValue ? 1 : 0;
  for (const SyntaxNode& child : node.children) {
    const bool is_alternative =
        node.type == SyntaxNode::Type::kOneOf && &child != node.children.data();
    words = is_alternative ? std::min(words, fewest_words(child)) : words + fewest_words(child);
  }
  return words + (node.token.empty() ? 0 : 1);
}

TEST(Syntax, ReadsEachForm) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", ""},
      {"key [key ...]", "key+"},
      {"key [element [element ...]]", "key element+?"},
      {"to key value [key value ...]", "to (key value)+"},
      {"key [member ...]", "key member+?"},
      {"[NX | XX] [EX seconds | KEEPTTL]", "<NX|XX>? <EX:seconds|KEEPTTL>?"},
      {"key RETENTION duration|none", "key RETENTION <duration|none>"},
      {"[protover [AUTH user password]]", "(protover AUTH:(user password)?)?"},
      {"[TYPE <A | B> | ID id [id ...]]", "<TYPE:<A|B>|ID:id+>?"},
      {"ON | OFF", "<ON|OFF>"},
  };
  for (const auto& [syntax, tree] : cases) EXPECT_EQ(outline(parse_syntax(syntax)), tree) << syntax;
}

TEST_F(Introspection, EveryRowsSyntaxAgreesWithItsArity) {
  for (const engine::Command& row : server.instance.commands.rows()) {
    EXPECT_TRUE(row.summary.ends_with('.')) << row.name;
    EXPECT_EQ(std::ranges::count(row.syntax, '['), std::ranges::count(row.syntax, ']')) << row.name;
    if (row.handler == nullptr || row.arity < 0) continue;
    int words = row.is_subcommand ? 2 : 1;
    for (const SyntaxNode& node : parse_syntax(row.syntax)) words += fewest_words(node);
    EXPECT_EQ(words, row.arity) << row.name;
  }
}

TEST_F(Introspection, InfoGivesFlagsAndKeys) {
  EXPECT_EQ(
      run("COMMAND INFO GET absent"),
      R"([["get", 2, [readonly, fast], 1, 1, 1, [@read, @string, @fast], [], [["flags", [RO, access], )"
      R"("begin_search", ["type", "index", "spec", ["index", 1]], "find_keys", ["type", "range", )"
      R"("spec", ["lastkey", 0, "keystep", 1, "limit", 0]]]], []], nil])");
  EXPECT_THAT(run("COMMAND INFO sintercard"), ::testing::HasSubstr("movablekeys], 0, 0, 0,"));
  EXPECT_TRUE(client.raw({"COMMAND"}).starts_with("*" + run("COMMAND COUNT") + "\r\n"));
}

TEST_F(Introspection, DocsGiveArgumentTrees) {
  run("HELLO 3");
  EXPECT_EQ(
      run("COMMAND DOCS absent ping"),
      R"({"ping": {"summary": "Replies PONG, or with the message.", "since": "0.1.0", "group": )"
      R"("connection", "arguments": [{"name": "message", "type": "string", "flags": ~[optional]}]}})");
}

TEST_F(Introspection, ListFilters) {
  EXPECT_EQ(run("COMMAND LIST FILTERBY PATTERN CONFIG|?et"), R"(["config|get", "config|set"])");
  EXPECT_EQ(run("COMMAND LIST FILTERBY ACLCAT transaction"),
            R"(["discard", "exec", "multi", "unwatch", "watch"])");
  EXPECT_EQ(run("COMMAND LIST FILTERBY x y"), "-ERR syntax error");
}

TEST_F(Introspection, GetKeys) {
  EXPECT_EQ(run("COMMAND GETKEYS MSET a 1 b 2"), R"(["a", "b"])");
  EXPECT_EQ(run("COMMAND GETKEYS SINTERCARD 2 a b LIMIT 1"), R"(["a", "b"])");
  EXPECT_EQ(run("COMMAND GETKEYS MSETEX 2 a 1 b 2 NX"), R"(["a", "b"])");
  EXPECT_EQ(run("COMMAND GETKEYS SINTERCARD 5 a"), "-ERR Invalid arguments specified for command");
  EXPECT_EQ(run("COMMAND GETKEYS GET"), "-ERR Invalid number of arguments specified for command");
  EXPECT_EQ(run("COMMAND GETKEYS PING"), "-ERR The command has no key arguments");
  EXPECT_EQ(run("COMMAND GETKEYS x"), "-ERR Invalid command specified");
}

TEST_F(Introspection, HelpListsSubcommands) {
  EXPECT_THAT(
      run("slowlog help"),
      ::testing::StartsWith("[SLOWLOG <subcommand> [<arg> ...]. Subcommands are:, GET [count], "));
}

}  // namespace
}  // namespace cardis::testing
