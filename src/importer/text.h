#pragma once

#include <span>
#include <string>
#include <string_view>

namespace cardis::importer {

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// Whether a line is one that journalctl or tail puts between those of a log.
constexpr bool is_remark(std::string_view line) {
  return (line.starts_with("-- ") && line.ends_with(" --")) ||
         (line.starts_with("==> ") && line.ends_with(" <=="));
}

/// Compares column names, ignoring case, spaces, hyphens and underscores: "User ID" is `user_id`.
bool similar_names(std::string_view a, std::string_view b);

/// The start of a value from a file, quoted so that it is safe to show on a terminal.
std::string excerpt(std::string_view value);
/// Excerpts of the first few names, joined by commas.
std::string list_names(std::span<const std::string_view> names);

}  // namespace cardis::importer
