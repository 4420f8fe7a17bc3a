#pragma once

#include <cstdint>
#include <string_view>

#include "cardis/base/text.h"
#include "importer/text.h"

namespace cardis::importer {

/// Walks through the numbers, words and punctuation of a date.
class TimeCursor {
 public:
  struct Number {
    std::int64_t value = 0;
    int digits = 0;  ///< 0 if there was no number.
  };

  explicit TimeCursor(std::string_view text) : text_(text), rest_(text) {}

  std::string_view text() const { return text_; }
  std::string_view rest() const { return rest_; }
  char peek() const { return rest_.empty() ? '\0' : rest_.front(); }

  /// Takes up to `most` digits, and never more than 18.
  Number number(int most = 18) {
    Number number;
    for (; number.digits < most && is_digit(peek()); ++number.digits) {
      number.value = number.value * 10 + (peek() - '0');
      rest_.remove_prefix(1);
    }
    return number;
  }
  void skip_digits() {
    while (is_digit(peek())) rest_.remove_prefix(1);
  }

  std::string_view word() {
    const std::string_view start = rest_;
    while (to_lower(peek()) >= 'a' && to_lower(peek()) <= 'z') rest_.remove_prefix(1);
    return start.substr(0, start.size() - rest_.size());
  }

  bool eat(char expected) {
    if (rest_.empty() || to_lower(rest_.front()) != expected) return false;
    rest_.remove_prefix(1);
    return true;
  }
  /// `expected` is in lower case, and matches either.
  bool eat(std::string_view expected) {
    if (!equals_ignoring_case(rest_.substr(0, expected.size()), expected)) return false;
    rest_.remove_prefix(expected.size());
    return true;
  }

  /// Skips the punctuation between two parts of a date, and returns the first character of it.
  char separator() {
    const char first = peek();
    while (eat('-') || eat('/') || eat('.') || eat(',') || eat(' ')) {
    }
    return first;
  }
  /// Some locales put a narrow no-break space before AM and PM.
  void skip_spaces() {
    while (eat(' ') || eat("\xE2\x80\xAF")) {
    }
  }

 private:
  std::string_view text_;
  std::string_view rest_;
};

}  // namespace cardis::importer
