#pragma once

#include <algorithm>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cardis {

constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);

/// ASCII only, whatever the locale.
constexpr bool equals_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](char x, char y) { return to_lower(x) == to_lower(y); });
}

/// Reads a canonical decimal, as Redis does: no '+', spaces, leading zeros or "-0".
template <std::integral Integer = std::int64_t>
std::optional<Integer> parse_integer(std::string_view text) {
  Integer value{};
  if (text.size() <= std::numeric_limits<Integer>::digits10 && !text.empty() && text[0] > '0') {
    // It is positive, and too short to overflow.
    for (const char c : text) {
      if (c < '0' || c > '9') return std::nullopt;
      value = static_cast<Integer>(value * 10 + (c - '0'));
    }
    return value;
  }
  if ((text.starts_with('0') && text.size() > 1) || text.starts_with("-0")) return std::nullopt;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

/// Splits a line into words by the quoting rules that inline commands and configuration files
/// share. Returns nothing if a quote is unclosed, or closed and followed by more text.
std::optional<std::vector<std::string>> split_words(std::string_view line);

/// Wraps `bytes` in double quotes and escapes all but printable ASCII, so that users' text stays on
/// one line of a log or file. split_words() reads it back.
std::string quote(std::string_view bytes);

}  // namespace cardis
