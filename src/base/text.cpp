#include "cardis/base/text.h"

#include <format>

namespace cardis {
namespace {

constexpr std::string_view kBlanks = " \t\r\n\v\f";
constexpr std::string_view kEscapeLetters = "nrtba";
constexpr std::string_view kEscapedBytes = "\n\r\t\b\a";

bool is_blank(char c) { return kBlanks.contains(c); }

char take_char(std::string_view& rest) {
  const char c = rest.front();
  rest.remove_prefix(1);
  return c;
}

/// Decodes what follows a backslash inside double quotes.
char take_escape(std::string_view& rest) {
  const char letter = take_char(rest);
  if (letter == 'x' && rest.size() >= 2) {
    unsigned char byte = 0;
    if (std::from_chars(rest.data(), rest.data() + 2, byte, 16).ptr == rest.data() + 2) {
      rest.remove_prefix(2);
      return static_cast<char>(byte);
    }
  }
  const std::size_t index = kEscapeLetters.find(letter);
  return index == std::string_view::npos ? letter : kEscapedBytes[index];
}

/// Appends the text up to the closing `mark`. Returns whether that mark ends the word.
bool take_quoted(std::string_view& rest, char mark, std::string& word) {
  while (!rest.empty()) {
    const char c = take_char(rest);
    if (c == mark) return rest.empty() || is_blank(rest.front());
    if (c == '\\' && mark == '"' && !rest.empty()) {
      word += take_escape(rest);
    } else if (c == '\\' && rest.starts_with('\'')) {
      word += take_char(rest);
    } else {
      word += c;
    }
  }
  return false;
}

}  // namespace

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = to_lower(c);
  return lower;
}

std::string to_upper(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 32) : c;
  return upper;
}

std::optional<std::vector<std::string>> split_words(std::string_view line) {
  std::vector<std::string> words;
  while (true) {
    line.remove_prefix(std::min(line.find_first_not_of(kBlanks), line.size()));
    if (line.empty()) return words;
    std::string& word = words.emplace_back();
    while (!line.empty() && !is_blank(line.front())) {
      const char c = take_char(line);
      if (c != '"' && c != '\'') {
        word += c;
      } else if (!take_quoted(line, c, word)) {
        return std::nullopt;
      }
    }
  }
}

std::string quote(std::string_view bytes) {
  std::string quoted = "\"";
  for (const char c : bytes) {
    if (const std::size_t index = kEscapedBytes.find(c); index != std::string_view::npos) {
      quoted += {'\\', kEscapeLetters[index]};
    } else if (c == '"' || c == '\\') {
      quoted += {'\\', c};
    } else if (c >= ' ' && c <= '~') {
      quoted += c;
    } else {
      quoted += std::format("\\x{:02x}", static_cast<unsigned char>(c));
    }
  }
  return quoted + '"';
}

}  // namespace cardis
