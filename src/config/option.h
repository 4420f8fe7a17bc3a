#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config/field.h"

namespace cardis::config {

/// When an option may be set.
enum class Change {
  kLive,       ///< Also by CONFIG SET.
  kAtStart,    ///< Only in the file or on the command line.
  kProtected,  ///< The same, because it says where data files are written.
};

/// One row of the table behind the file, the command line, CONFIG, --help and the reference page.
struct Option {
  std::string_view name;
  Field field;
  Change change;
  std::string_view summary;
  std::vector<std::string_view> aliases = {};  ///< Older names, and Valkey's.

  /// The name, then the aliases.
  std::vector<std::string_view> names() const;
  /// The value as a line of the file spells it, such as `64mb` or `"two words"`.
  std::string spell(const Settings& settings) const;
};

struct OptionGroup {
  std::string_view title;
  std::vector<Option> options;
};

std::span<const OptionGroup> option_groups();
/// The options of every group.
std::span<const Option* const> all_options();
/// Takes a name or an alias in any case. Returns null if there is no such option.
const Option* find_option(std::string_view name);

}  // namespace cardis::config
