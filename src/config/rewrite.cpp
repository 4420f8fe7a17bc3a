#include "config/rewrite.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <format>
#include <map>
#include <system_error>

#include "cardis/base/error.h"
#include "cardis/base/file_system.h"
#include "cardis/base/text.h"
#include "config/loader.h"
#include "config/option.h"

namespace cardis::config {
namespace {

bool differs(const Option& option, const Settings& a, const Settings& b) {
  return option.field.format(a) != option.field.format(b);
}

bool gains_password(const Settings& loaded, const Settings& wanted) {
  for (const Option* option : all_options()) {
    if (option->field.syntax == field::kPasswordSyntax && differs(*option, loaded, wanted) &&
        differs(*option, Settings{}, wanted)) {
      return true;
    }
  }
  return false;
}

std::string lines_for(const Option& option, const Settings& settings, bool after_include,
                      std::string_view ending) {
  // Save rules add up, so those of included files are cleared first.
  const bool clears = after_include && option.name == "save" && !settings.save.empty();
  // This is the spelling that Redis reads too.
  const bool no_primary = option.name == "replicaof" && !settings.replicaof;
  return std::format("{}{} {}{}", clears ? std::format("save \"\"{}", ending) : "", option.name,
                     no_primary ? "no one" : option.spell(settings), ending);
}

void check_call(bool succeeded, const std::string& action) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), action);
}

/// The new file keeps the old one's owner where that is allowed, and its mode less `dropped_mode`.
void replace_file(const std::filesystem::path& path, std::string_view text, mode_t dropped_mode) {
  struct stat old{};
  check_call(::stat(path.c_str(), &old) == 0, "stat " + path.string());
  std::string temporary = path.string() + ".XXXXXX";
  const int descriptor = ::mkstemp(temporary.data());
  check_call(descriptor >= 0, "create a file beside " + path.string());
  ::close(descriptor);

  FileSystem& files = local_file_system();
  try {
    const auto file = files.open(temporary);
    file->write(0, text);
    if (::chown(temporary.c_str(), old.st_uid, old.st_gid) != 0) dropped_mode |= S_IRWXG;
    check_call(::chmod(temporary.c_str(), old.st_mode & 0777 & ~dropped_mode) == 0,
               "chmod " + temporary);
    file->sync();
    files.rename(temporary, path);
  } catch (const std::system_error&) {
    files.remove(temporary);
    throw;
  }
  files.sync_directory(path.parent_path());
}

}  // namespace

std::string rewrite_text(std::string_view text, const Settings& loaded, const Settings& wanted) {
  const std::vector<Line> lines = split_lines(text);
  const std::string_view ending = text.contains("\r\n") ? "\r\n" : "\n";

  // Lines of changed options are dropped. The new line takes the place of the last of them, unless
  // an include follows that could override it; then it goes to the end.
  Words output;
  std::map<const Option*, std::size_t> places;
  bool has_include = false;
  for (const Line& line : lines) {
    const Words words = line.words();
    const std::string name = words.empty() ? "" : to_lower(words.front());
    if (name == "include") {
      has_include = true;
      places.clear();
    }
    if (const Option* option = find_option(name);
        option != nullptr && differs(*option, loaded, wanted)) {
      places[option] = output.size();
      output.emplace_back();
    } else {
      output.push_back(
          std::format("{}{}", line.content, line.ending.empty() ? ending : line.ending));
    }
  }
  for (const Option* option : all_options()) {
    if (!differs(*option, loaded, wanted)) continue;
    std::string& place = places.contains(option) ? output[places[option]] : output.emplace_back();
    place = lines_for(*option, wanted, has_include, ending);
  }
  return join(output, "");
}

void rewrite_file(const std::string& path, const Settings& wanted) {
  try {
    const std::string text = read_config_file(path);
    Loader loader;
    loader.load_text(text, path);
    // A relative `dir` differs from the running one, so the file gets the absolute path and no
    // longer depends on where the server is started.
    const Settings& loaded = loader.settings();
    replace_file(std::filesystem::canonical(path), rewrite_text(text, loaded, wanted),
                 gains_password(loaded, wanted) ? S_IRWXO : 0);
  } catch (const std::runtime_error& error) {
    throw InvalidInput(std::format("Rewriting config file: {}", error.what()));
  }
}

}  // namespace cardis::config
