#include "cardis/config/command_line.h"

#include <filesystem>
#include <format>
#include <span>

#include "cardis/base/error.h"
#include "cardis/base/text.h"
#include "config/foreign_options.h"
#include "config/loader.h"
#include "config/option.h"

namespace cardis::config {
namespace {

constexpr std::string_view kUsage = R"(Usage: cardis-server [file.conf] [--name value ...]
       cardis-server --help | --version

A Redis-compatible server for counting distinct things. Each option below is also a line
of the file, and the command line overrides the file. Sizes take kb, mb or gb.
)";

std::string indented_paragraph(std::string_view text) {
  constexpr std::size_t kWidth = 90;
  std::string paragraph;
  while (!text.empty()) {
    const std::size_t length = text.size() <= kWidth ? text.size() : text.rfind(' ', kWidth);
    paragraph += std::format("      {}\n", text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return paragraph;
}

std::string help_text() {
  std::string help(kUsage);
  for (const OptionGroup& group : option_groups()) {
    help += std::format("\n{}:\n", group.title);
    for (const Option& option : group.options) {
      help += std::format("  --{} <{}>  (default: {})\n{}", option.name, option.field.syntax,
                          option.spell({}), indented_paragraph(option.summary));
    }
  }
  return help;
}

/// An option on the command line. Its values point into the arguments.
struct GivenOption {
  std::string name;
  std::vector<std::string_view> values;
};

/// Splits `--name value ...` and `--name=value` into options.
std::vector<GivenOption> group_options(std::span<const std::string_view> arguments) {
  std::vector<GivenOption> options;
  for (const std::string_view argument : arguments) {
    const bool has_dashes = argument.starts_with("--");
    const std::size_t equals = argument.find('=');
    const std::string name = to_lower(has_dashes ? argument.substr(2, equals - 2) : "");
    // A first value may start with dashes, as a password can, unless it spells an option.
    const bool needs_value = !options.empty() && options.back().values.empty();
    if (has_dashes && (!needs_value || find_option(name) != nullptr || is_foreign_option(name))) {
      options.push_back({name});
      if (equals != std::string_view::npos) {
        options.back().values.push_back(argument.substr(equals + 1));
      }
    } else if (options.empty()) {
      throw InvalidInput("command line: expected at most one file, then --name value; see --help");
    } else {
      options.back().values.push_back(argument);
    }
  }
  return options;
}

bool takes_password(std::string_view name) {
  const Option* option = find_option(name);
  // The foreign ones are the passphrases of TLS keys.
  return option != nullptr ? option->field.syntax == field::kPasswordSyntax
                           : name.ends_with("-pass");
}

std::string absolute_directory(const std::string& dir) {
  std::error_code error;
  const auto directory = weakly_canonical(std::filesystem::current_path() / dir, error);
  if (error) throw InvalidInput(std::format("dir {}: {}", quote(dir), error.message()));
  return (directory / "").parent_path();  // without a trailing slash
}

}  // namespace

Startup read_command_line(int argc, const char* const* argv) {
  const std::vector<std::string_view> all(argv + 1, argv + argc);
  std::span arguments(all);
  const std::string_view first = all.empty() ? "" : all.front();
  if (first == "--help" || first == "-h") return {.output = help_text()};
  if (first == "--version" || first == "-v") {
    return {.output = std::format("cardis-server {}\n", product_version())};
  }

  Startup startup;
  Loader loader;
  if (first == "-") {
    loader.load_text(read_config_file("/dev/stdin"), "standard input");
    arguments = arguments.subspan(1);
  } else if (!first.empty() && !first.starts_with('-')) {
    startup.file = std::filesystem::absolute(first);
    loader.load_text(read_config_file(startup.file), std::string(first));
    arguments = arguments.subspan(1);
  }
  for (const auto& [name, values] : group_options(arguments)) {
    Words words{name};
    words.insert(words.end(), values.begin(), values.end());
    loader.load_option(words);
    if (takes_password(name)) startup.passwords.append_range(values);
  }

  startup.settings = loader.settings();
  startup.settings.dir = absolute_directory(startup.settings.dir);
  if (const auto notice = loader.notice()) startup.notices.push_back(*notice);
  return startup;
}

std::string_view product_version() { return CARDIS_VERSION; }

}  // namespace cardis::config
