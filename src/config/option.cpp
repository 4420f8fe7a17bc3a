#include "config/option.h"

#include <algorithm>

#include "cardis/base/text.h"

namespace cardis::config {
namespace {

std::string with_size_unit(const std::string& digits) {
  std::int64_t count = *parse_integer(digits);
  std::string_view unit;
  for (const std::string_view larger : {"kb", "mb", "gb"}) {
    if (count == 0 || count % 1024 != 0) break;
    count /= 1024;
    unit = larger;
  }
  return std::to_string(count).append(unit);
}

std::string quote_if_needed(const std::string& word) {
  const std::string quoted = quote(word);
  const bool plain = !word.empty() && quoted.size() == word.size() + 2 &&
                     word.find_first_of(" '#") == std::string::npos;
  return plain ? word : quoted;
}

}  // namespace

std::vector<std::string_view> Option::names() const {
  std::vector<std::string_view> all = aliases;
  all.insert(all.begin(), name);
  return all;
}

std::string Option::spell(const Settings& settings) const {
  Words words = field.format(settings);
  if (field.syntax == field::kSizeSyntax) return with_size_unit(words.front());
  if (words.empty()) words.emplace_back();
  std::ranges::transform(words, words.begin(), quote_if_needed);
  return join(words);
}

std::span<const Option* const> all_options() {
  static const std::vector<const Option*> options = [] {
    std::vector<const Option*> all;
    for (const OptionGroup& group : option_groups()) {
      for (const Option& option : group.options) all.push_back(&option);
    }
    return all;
  }();
  return options;
}

const Option* find_option(std::string_view name) {
  const auto is_name = [&](std::string_view other) { return equals_ignoring_case(name, other); };
  for (const Option* option : all_options()) {
    if (is_name(option->name) || std::ranges::any_of(option->aliases, is_name)) {
      return option;
    }
  }
  return nullptr;
}

}  // namespace cardis::config
