#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "config/field.h"

namespace cardis::config {

/// One line of a configuration file. `content` and `ending` together are its bytes.
struct Line {
  std::string_view content;
  std::string_view ending;

  /// The option and its values: none for a comment or a blank line. Throws InvalidInput.
  Words words() const;
};

/// Takes LF, CRLF and CR as line ends.
std::vector<Line> split_lines(std::string_view text);

/// Throws InvalidInput if the file cannot be read or is past the size limit.
std::string read_config_file(const std::string& path);

/// Builds settings from files and options, in order, so that the last mention of an option wins.
/// Every failure is an InvalidInput that says where, and that shows no value.
class Loader {
 public:
  enum class Includes { kFollow, kSkip };

  explicit Loader(Includes includes = Includes::kFollow) : includes_(includes) {}

  /// `path` names the text in messages, and relative includes start from its directory.
  void load_text(std::string_view text, const std::string& path);
  /// `words` are an option and its values, from the command line.
  void load_option(const Words& words);

  const Settings& settings() const { return settings_; }
  /// Lists the options of Redis and Valkey that were passed over, if any were.
  std::optional<std::string> notice() const;

 private:
  void apply(const Words& words, const std::string& path);
  void set_option(const std::string& name, const Words& values);
  void include(const Words& values, const std::string& from);

  Includes includes_;
  Settings settings_;
  bool has_save_line_ = false;
  std::set<std::string> ignored_;
  std::size_t depth_ = 0;
  std::size_t included_files_ = 0;
};

}  // namespace cardis::config
