#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cardis/config/settings.h"

namespace cardis::config {

using Words = std::vector<std::string>;

std::string join(const Words& words, std::string_view separator = " ");

/// How one member of Settings is read from words and written back.
struct Field {
  std::string syntax;  ///< Such as "yes|no", for the help text.
  /// Throws InvalidInput with a reason that never repeats the value, which may be a password.
  std::function<void(Settings&, const Words&)> parse;
  /// Gives the words that parse() turns into the same value.
  std::function<Words(const Settings&)> format;
};

/// One function for each kind of value.
namespace field {

inline constexpr std::int64_t kLargestInt = std::numeric_limits<std::int32_t>::max();
inline constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();
inline constexpr std::string_view kSizeSyntax = "size";
inline constexpr std::string_view kPasswordSyntax = "password";

Field flag(bool Settings::* member);
Field number(std::int64_t Settings::* member, std::int64_t min = 0, std::int64_t max = kLargestInt);
Field seconds(std::int64_t Settings::* member, std::int64_t min = 0);
Field port(std::uint16_t Settings::* member);
Field size(std::size_t Settings::* member, std::int64_t min = 0);
Field permissions(std::uint32_t Settings::* member);

/// Any bytes.
Field password(std::string Settings::* member);
Field path(std::string Settings::* member);
/// A name without a directory, so that the file stays inside `dir`.
Field file_name(std::string Settings::* member);
/// Printable text without spaces, or nothing.
Field token(std::string Settings::* member, std::string syntax);
Field tokens(std::vector<std::string> Settings::* member, std::string syntax);
Field save_rules(std::vector<SaveRule> Settings::* member);
Field endpoint(std::optional<Endpoint> Settings::* member);

/// The position of the one word among `names`, whatever its case.
std::size_t parse_choice(const Words& words, const Words& names);

/// `names` spell the enumerators, in order.
template <class Enum>
Field choice(Enum Settings::* member, const Words& names) {
  return {join(names, "|"),
          [=](Settings& settings, const Words& words) {
            settings.*member = static_cast<Enum>(parse_choice(words, names));
          },
          [=](const Settings& settings) {
            return Words{names[static_cast<std::size_t>(settings.*member)]};
          }};
}

}  // namespace field
}  // namespace cardis::config
