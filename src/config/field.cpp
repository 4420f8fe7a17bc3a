#include "config/field.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <format>
#include <utility>

#include "cardis/base/error.h"
#include "cardis/base/text.h"

namespace cardis::config {

std::string join(const Words& words, std::string_view separator) {
  std::string joined;
  for (const std::string& word : words) {
    if (&word != words.data()) joined += separator;
    joined += word;
  }
  return joined;
}

namespace field {
namespace {

const std::string& only_word(const Words& words) {
  if (words.empty()) throw InvalidInput("a value is missing");
  if (words.size() > 1) throw InvalidInput("takes one value; quote a value that has spaces");
  return words.front();
}

/// A list may also come as one word with spaces in it, as it does from CONFIG SET.
Words list_items(const Words& words) {
  if (words.size() != 1) return words;
  auto items = split_words(words.front());
  if (!items) throw InvalidInput("unbalanced quotes");
  return std::move(*items);
}

std::int64_t within(std::int64_t value, std::int64_t min, std::int64_t max) {
  if (value < min || value > max) {
    throw InvalidInput(std::format("argument must be between {} and {} inclusive", min, max));
  }
  return value;
}

std::int64_t parse_number(std::string_view word, std::int64_t min, std::int64_t max) {
  const auto value = parse_integer(word);
  if (!value) throw InvalidInput("argument couldn't be parsed into an integer");
  return within(*value, min, max);
}

std::uint16_t parse_port(std::string_view word) {
  return static_cast<std::uint16_t>(parse_number(word, 0, 65535));
}

std::int64_t parse_size(std::string_view word) {
  static constexpr std::array<std::pair<std::string_view, std::int64_t>, 8> kUnits = {{
      {"", 1},
      {"b", 1},
      {"k", 1000},
      {"kb", 1 << 10},
      {"m", 1'000'000},
      {"mb", 1 << 20},
      {"g", 1'000'000'000},
      {"gb", 1 << 30},
  }};
  const std::size_t digits = std::min(word.find_first_not_of("0123456789"), word.size());
  const auto count = parse_integer(word.substr(0, digits));
  for (const auto& [unit, bytes] : kUnits) {
    if (count && *count <= kLargest / bytes && equals_ignoring_case(word.substr(digits), unit)) {
      return *count * bytes;
    }
  }
  throw InvalidInput("argument must be a memory value");
}

std::string checked_path(const std::string& word) {
  if (word.contains('\0')) throw InvalidInput("a path cannot hold a zero byte");
  return word;
}

std::string checked_token(const std::string& word) {
  const auto is_plain = [](char c) {
    return c > ' ' && c <= '~' && c != '"' && c != '\'' && c != ',';
  };
  if (!std::ranges::all_of(word, is_plain)) {
    throw InvalidInput("argument must be plain ASCII without spaces, quotes or commas");
  }
  return word;
}

Words parse_tokens(const Words& words) {
  Words items = list_items(words);
  for (const std::string& item : items) {
    if (checked_token(item).empty()) throw InvalidInput("an item of the list is empty");
    // A rewritten file could not tell it from a comment.
    if (item.starts_with('#')) throw InvalidInput("an item of the list starts with #");
  }
  return items;
}

template <class Value, class Parse, class Format>
Field make_field(Value Settings::* member, std::string syntax, Parse parse, Format format) {
  return {std::move(syntax),
          [=](Settings& settings, const Words& words) { settings.*member = parse(words); },
          [=](const Settings& settings) { return Words{format(settings.*member)}; }};
}

constexpr auto kDecimal = [](auto value) { return std::to_string(value); };
constexpr auto kVerbatim = [](const auto& value) { return value; };

}  // namespace

std::size_t parse_choice(const Words& words, const Words& names) {
  const auto found = std::ranges::find(names, to_lower(only_word(words)));
  if (found == names.end()) {
    throw InvalidInput("argument(s) must be one of the following: " + join(names, ", "));
  }
  return static_cast<std::size_t>(found - names.begin());
}

Field flag(bool Settings::* member) {
  const auto parse = [](const Words& words) {
    const std::string word = to_lower(only_word(words));
    if (word != "yes" && word != "no") throw InvalidInput("argument must be 'yes' or 'no'");
    return word == "yes";
  };
  return make_field(member, "yes|no", parse, [](bool value) { return value ? "yes" : "no"; });
}

Field number(std::int64_t Settings::* member, std::int64_t min, std::int64_t max) {
  const auto parse = [=](const Words& words) { return parse_number(only_word(words), min, max); };
  return make_field(member, max < kLargestInt ? std::format("{}..{}", min, max) : "number", parse,
                    kDecimal);
}

Field seconds(std::int64_t Settings::* member, std::int64_t min) {
  Field field = number(member, min);
  field.syntax = "seconds";
  return field;
}

Field port(std::uint16_t Settings::* member) {
  const auto parse = [](const Words& words) { return parse_port(only_word(words)); };
  return make_field(member, "port", parse, kDecimal);
}

Field size(std::size_t Settings::* member, std::int64_t min) {
  const auto parse = [=](const Words& words) {
    return static_cast<std::size_t>(within(parse_size(only_word(words)), min, kLargest));
  };
  return make_field(member, std::string(kSizeSyntax), parse, kDecimal);
}

Field permissions(std::uint32_t Settings::* member) {
  const auto parse = [](const Words& words) {
    const std::string& word = only_word(words);
    const char* end = word.data() + word.size();
    std::uint32_t mode = 0;
    const auto [stop, error] = std::from_chars(word.data(), end, mode, 8);
    if (error != std::errc{} || stop != end || mode > 0777) {
      throw InvalidInput("argument must be an octal number between 0 and 777");
    }
    return mode;
  };
  return make_field(member, "octal", parse,
                    [](std::uint32_t mode) { return std::format("{:o}", mode); });
}

Field password(std::string Settings::* member) {
  return make_field(member, std::string(kPasswordSyntax), only_word, kVerbatim);
}

Field path(std::string Settings::* member) {
  const auto parse = [](const Words& words) { return checked_path(only_word(words)); };
  return make_field(member, "path", parse, kVerbatim);
}

Field file_name(std::string Settings::* member) {
  const auto parse = [](const Words& words) {
    std::string name = checked_path(only_word(words));
    if (name.empty() || name == "." || name == ".." || name.contains('/')) {
      throw InvalidInput("argument must be a name, not a path; set the directory with 'dir'");
    }
    return name;
  };
  return make_field(member, "name", parse, kVerbatim);
}

Field token(std::string Settings::* member, std::string syntax) {
  const auto parse = [](const Words& words) { return checked_token(only_word(words)); };
  return make_field(member, std::move(syntax), parse, kVerbatim);
}

Field tokens(std::vector<std::string> Settings::* member, std::string syntax) {
  return make_field(member, std::move(syntax), parse_tokens, kVerbatim);
}

Field save_rules(std::vector<SaveRule> Settings::* member) {
  const auto parse = [](const Words& words) {
    const Words items = list_items(words);
    std::vector<SaveRule> rules;
    for (std::size_t i = 0; i < items.size(); i += 2) {
      const SaveRule rule{parse_integer(items[i]).value_or(-1),
                          i + 1 < items.size() ? parse_integer(items[i + 1]).value_or(-1) : -1};
      if (rule.seconds < 1 || rule.seconds > kLargestInt || rule.changes < 0) {
        throw InvalidInput("Invalid save parameters");
      }
      rules.push_back(rule);
    }
    return rules;
  };
  const auto format = [](const std::vector<SaveRule>& rules) {
    Words words;
    for (const SaveRule& rule : rules) {
      words.insert(words.end(), {kDecimal(rule.seconds), kDecimal(rule.changes)});
    }
    return words;
  };
  return make_field(member, "seconds changes ...", parse, format);
}

Field endpoint(std::optional<Endpoint> Settings::* member) {
  const auto parse = [](const Words& words) -> std::optional<Endpoint> {
    const Words items = parse_tokens(words);
    if (items.empty() || equals_ignoring_case(join(items), "no one")) return std::nullopt;
    if (items.size() != 2) throw InvalidInput("takes a host and a port");
    return Endpoint{items[0], parse_port(items[1])};
  };
  const auto format = [](const std::optional<Endpoint>& value) {
    return value ? Words{value->host, kDecimal(value->port)} : Words{};
  };
  return make_field(member, "host port", parse, format);
}

}  // namespace field
}  // namespace cardis::config
