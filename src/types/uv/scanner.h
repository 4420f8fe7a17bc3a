#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "cardis/base/text.h"

namespace cardis::types::uv {

/// The start of a user's text, quoted for an error message.
inline std::string excerpt(std::string_view text) { return quote(text.substr(0, 64)); }

/// Reads the fixed-width fields of dates, times and offsets. A failure sticks, so a parser checks
/// ok() once, at its end.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool ok() const { return ok_; }
  std::string_view rest() const { return rest_; }
  bool at_digit() const { return !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9'; }

  /// Skips the next character if it is one of `choices`.
  bool eat(std::string_view choices) {
    if (rest_.empty() || !choices.contains(rest_[0])) return false;
    rest_.remove_prefix(1);
    return true;
  }
  void expect(std::string_view choices) { ok_ &= eat(choices); }

  /// Reads exactly `digits` digits, whose value must lie from `min` to `max`.
  std::int64_t number(std::size_t digits, std::int64_t min, std::int64_t max) {
    std::int64_t value = 0;
    for (; digits > 0 && at_digit(); --digits) {
      value = value * 10 + (rest_[0] - '0');
      rest_.remove_prefix(1);
    }
    ok_ &= digits == 0 && value >= min && value <= max;
    return value;
  }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace cardis::types::uv
