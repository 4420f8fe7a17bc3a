#include "commands/introspection/syntax.h"

#include <algorithm>
#include <utility>

#include "cardis/base/text.h"

namespace cardis::commands {
namespace syntax {
namespace {

using Nodes = std::vector<SyntaxNode>;
using Type = SyntaxNode::Type;

SyntaxNode group_of(Type type, Nodes children) {
  if (children.size() == 1) return std::move(children.front());
  std::string name;
  for (const SyntaxNode& child : children) name += (name.empty() ? "" : "_") + child.name;
  return {.type = type, .name = std::move(name), .children = std::move(children)};
}

/// Makes one node of a sequence. A leading keyword becomes the token of what follows it.
SyntaxNode join_sequence(Nodes nodes) {
  const auto is_plain = [](const SyntaxNode& node) { return !node.optional && !node.multiple; };
  if (nodes.size() < 2 || nodes[0].type != Type::kToken || !is_plain(nodes[0]) ||
      !nodes[1].token.empty() || nodes[1].optional) {
    return group_of(Type::kBlock, std::move(nodes));
  }
  SyntaxNode joined = group_of(Type::kBlock, {nodes.begin() + 1, nodes.end()});
  joined.token = nodes[0].token;
  return joined;
}

SyntaxNode word_node(std::string_view word) {
  Nodes choices;
  while (!word.empty()) {
    const std::string_view choice = word.substr(0, word.find('|'));
    const bool is_keyword = to_upper(choice) == choice;
    choices.push_back({.type = is_keyword ? Type::kToken : Type::kValue,
                       .name = is_keyword ? to_lower(choice) : std::string(choice),
                       .token = std::string(is_keyword ? choice : "")});
    word.remove_prefix(std::min(choice.size() + 1, word.size()));
  }
  return group_of(Type::kOneOf, std::move(choices));
}

/// Appends `node`, folding `a b [a b ...]` into one repeating `a b`.
void append_folding(Nodes& nodes, SyntaxNode node) {
  if (node.optional && node.multiple) {
    SyntaxNode once = node;
    once.optional = once.multiple = false;
    for (auto start = nodes.begin(); start != nodes.end(); ++start) {
      if (join_sequence({start, nodes.end()}) != once) continue;
      nodes.erase(start, nodes.end());
      node.optional = false;
      break;
    }
  }
  nodes.push_back(std::move(node));
}

class Reader {
 public:
  explicit Reader(std::string_view text) : rest_(text) {}

  /// Reads to the bracket that closes this group, or to the end.
  Nodes read_group() {
    Nodes nodes = read_sequence();
    if (!rest_.starts_with('|')) return nodes;
    Nodes choices = {join_sequence(std::move(nodes))};
    while (eat("|")) choices.push_back(join_sequence(read_sequence()));
    return {group_of(Type::kOneOf, std::move(choices))};
  }

 private:
  bool eat(std::string_view mark) {
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(mark.size());
    return true;
  }

  Nodes read_sequence() {
    Nodes nodes;
    while (!rest_.empty() && rest_.find_first_of("]>|") != 0) {
      if (eat(" ")) continue;
      if (eat("...")) {
        nodes = {join_sequence(std::move(nodes))};
        nodes.front().multiple = true;
      } else {
        append_folding(nodes, read_item());
      }
    }
    return nodes;
  }

  SyntaxNode read_item() {
    const bool optional = eat("[");
    if (optional || eat("<")) {
      SyntaxNode group = join_sequence(read_group());
      group.optional |= optional;
      eat(optional ? "]" : ">");
      return group;
    }
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" []<>"));
    rest_.remove_prefix(word.size());
    return word_node(word);
  }

  std::string_view rest_;
};

}  // namespace
}  // namespace syntax

std::vector<SyntaxNode> parse_syntax(std::string_view syntax) {
  return syntax::Reader(syntax).read_group();
}

}  // namespace cardis::commands
