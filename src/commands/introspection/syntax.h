#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cardis::commands {

/// A part of a command's syntax, in the terms of COMMAND DOCS.
struct SyntaxNode {
  enum class Type { kValue, kToken, kOneOf, kBlock };

  Type type = Type::kValue;
  std::string name;
  /// The keyword that is typed first. A node of type kToken is nothing else.
  std::string token;
  bool optional = false;
  bool multiple = false;
  std::vector<SyntaxNode> children;

  bool operator==(const SyntaxNode&) const = default;
};

/// Reads the syntax of a table row. KEYWORDS are in capitals, `[a]` is optional, `<a | b>` and
/// `a|b` are choices, and `a b [a b ...]` repeats.
std::vector<SyntaxNode> parse_syntax(std::string_view syntax);

}  // namespace cardis::commands
