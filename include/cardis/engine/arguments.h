#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "cardis/base/text.h"
#include "cardis/engine/error.h"
#include "cardis/resp/request.h"

namespace cardis::engine {

/// Throws Redis's "not an integer" error.
inline std::int64_t to_integer(std::string_view text) {
  const auto number = parse_integer(text);
  if (!number) throw not_an_integer();
  return *number;
}

/// A cursor over a command's arguments. Taking one that is not there is a syntax error.
class Arguments {
 public:
  /// Starts after the first `skipped` words, which name the command.
  Arguments(resp::Args all, std::size_t skipped) : all_(all), next_(skipped) {}

  /// The whole request, name included, wherever the cursor is.
  resp::Args all() const { return all_; }
  std::size_t remaining() const { return all_.size() - next_; }
  bool empty() const { return remaining() == 0; }

  std::string_view peek() const {
    if (empty()) throw syntax_error();
    return all_[next_];
  }
  std::string_view take() {
    const std::string_view argument = peek();
    ++next_;
    return argument;
  }
  std::int64_t take_integer() { return to_integer(take()); }
  resp::Args take(std::size_t count) {
    if (count > remaining()) throw syntax_error();
    return all_.subspan(std::exchange(next_, next_ + count), count);
  }
  resp::Args take_rest() { return take(remaining()); }

  /// Takes the next argument if it is `keyword`, in any case.
  bool eat(std::string_view keyword) {
    if (empty() || !equals_ignoring_case(all_[next_], keyword)) return false;
    ++next_;
    return true;
  }
  void expect_end() const {
    if (!empty()) throw syntax_error();
  }

 private:
  resp::Args all_;
  std::size_t next_;
};

}  // namespace cardis::engine
