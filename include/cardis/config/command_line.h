#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cardis/config/settings.h"

namespace cardis::config {

/// What the command line asks for.
struct Startup {
  /// The text for --help or --version. If it is not empty, print it and exit.
  std::string output;
  Settings settings;  ///< `dir` is absolute.
  std::string file;   ///< The absolute path of the configuration file, if one was given.
  std::vector<std::string> notices;  ///< To be logged once the log is open.
  /// The parts of the arguments that are passwords. They point into `argv`.
  std::vector<std::string_view> passwords;
};

/// Reads `cardis-server [file] [--name value ...]`. Throws InvalidInput with a message that names
/// the file and line, or the option.
Startup read_command_line(int argc, const char* const* argv);

/// The release of Cardis, such as "1.2.0".
std::string_view product_version();

}  // namespace cardis::config
