#pragma once

#include <gmock/gmock.h>

#include <fstream>
#include <string>
#include <vector>

#include "cardis/base/error.h"
#include "cardis/config/command_line.h"
#include "config/option.h"
#include "support/temp_directory.h"

namespace cardis::config {

inline Startup start_with(const std::vector<std::string>& arguments) {
  std::vector<const char*> argv = {"cardis-server"};
  for (const std::string& argument : arguments) argv.push_back(argument.c_str());
  return read_command_line(static_cast<int>(argv.size()), argv.data());
}

/// The message of the InvalidInput that `action` throws.
inline std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const InvalidInput& error) {
    return error.what();
  }
  return "(accepted)";
}

/// Every option and its value, for comparing settings.
inline std::string describe(const Settings& settings) {
  std::string text;
  for (const Option* option : all_options()) {
    text += std::string(option->name) + " " + option->spell(settings) + "\n";
  }
  return text;
}

class ConfigFiles : public ::testing::Test {
 protected:
  /// Returns the file's path.
  std::string write(const std::string& text, const std::string& name = "cardis.conf") const {
    std::string path = directory_.path() + "/" + name;
    std::ofstream(path, std::ios::binary) << text;
    return path;
  }

  Settings load(const std::string& text) const { return start_with({write(text)}).settings; }
  std::string refusal_of(const std::string& text) const {
    return refusal([&] { load(text); });
  }

  testing::TempDirectory directory_;
};

}  // namespace cardis::config
