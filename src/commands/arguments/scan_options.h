#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "cardis/base/glob.h"
#include "commands/family.h"

// What SCAN and SSCAN share.
namespace cardis::commands {

inline std::uint64_t take_cursor(Call& call) {
  const std::string_view text = call.args.take();
  const char* const end = text.data() + text.size();
  std::uint64_t cursor = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, cursor);
  if (error != std::errc{} || stop != end) throw CommandError("ERR invalid cursor");
  return cursor;
}

struct ScanOptions {
  /// Takes MATCH or COUNT and its value. Anything else is a syntax error.
  void take_one(Arguments& args) {
    if (args.eat("match")) {
      pattern.emplace(args.take());
    } else if (args.eat("novalues")) {
      throw CommandError("ERR NOVALUES option can only be used in HSCAN");
    } else {
      const std::int64_t given = args.eat("count") ? args.take_integer() : 0;
      if (given < 1) throw syntax_error();
      count = given;
    }
  }
  bool matches(std::string_view name) const { return !pattern || pattern->matches(name); }

  std::optional<Glob> pattern;
  std::size_t count = 10;
};

}  // namespace cardis::commands
