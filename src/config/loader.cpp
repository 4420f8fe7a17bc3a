#include "config/loader.h"

#include <glob.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <format>
#include <fstream>
#include <numeric>
#include <system_error>
#include <utility>

#include "cardis/base/error.h"
#include "cardis/base/text.h"
#include "config/foreign_options.h"
#include "config/option.h"

namespace cardis::config {
namespace {

constexpr std::size_t kMaxConfigFileSize = 4 * kMebibyte;
constexpr std::size_t kMaxIncludeDepth = 8;
constexpr std::size_t kMaxIncludedFiles = 1000;
constexpr std::size_t kMaxShownNameSize = 64;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

/// The message shows no more than looks like a name, since the rest may be a password.
InvalidInput unknown_option(std::string_view word) {
  const std::string_view name =
      word.substr(0, std::min(word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_"),
                              kMaxShownNameSize));
  if (name.empty()) return InvalidInput("expected the name of an option, or # to start a comment");
  if (find_option(name) != nullptr || is_foreign_option(name)) {
    return InvalidInput(std::format("'{}' must be followed by a space and then its value", name));
  }
  const auto options = all_options();
  const Option* nearest = *std::ranges::min_element(options, [&](auto* a, auto* b) {
    return edit_distance(name, a->name) < edit_distance(name, b->name);
  });
  const bool is_near = edit_distance(name, nearest->name) <= 2 + name.size() / 10;
  return InvalidInput(
      std::format("unknown option '{}'{}", name,
                  is_near ? std::format("; did you mean '{}'?", nearest->name) : ""));
}

/// The files that a wildcard matches, in order, or the path itself if it has no wildcard.
Words expand_wildcards(const std::string& pattern) {
  if (pattern.find_first_of("*?[") == std::string::npos) return {pattern};
  glob_t found{};
  const auto stop_unless_missing = [](const char*, int error) { return error == ENOENT ? 0 : 1; };
  const int status = ::glob(pattern.c_str(), 0, stop_unless_missing, &found);
  Words paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  if (status != 0 && status != GLOB_NOMATCH) throw InvalidInput("cannot list " + quote(pattern));
  return paths;
}

}  // namespace

Words Line::words() const {
  if (content.contains('\0')) {
    throw InvalidInput("this is not UTF-8 text; if the file is UTF-16, save it as UTF-8");
  }
  const std::string_view text =
      content.substr(content.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  const std::size_t start = text.find_first_not_of(" \t");
  if (start == std::string_view::npos || text[start] == '#') return {};
  auto words = split_words(text);
  if (!words) throw InvalidInput("unbalanced quotes");
  return std::move(*words);
}

std::vector<Line> split_lines(std::string_view text) {
  std::vector<Line> lines;
  while (!text.empty()) {
    const std::string_view content = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(content.size());
    const std::string_view ending = text.substr(0, text.starts_with("\r\n") ? 2 : 1);
    text.remove_prefix(ending.size());
    lines.push_back({content, ending});
  }
  return lines;
}

std::string read_config_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 4096> chunk{};
  while (file && text.size() <= kMaxConfigFileSize) {
    file.read(chunk.data(), chunk.size());
    text.append(chunk.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (text.size() > kMaxConfigFileSize) {
    throw InvalidInput(std::format("{} is larger than {} bytes", quote(path), kMaxConfigFileSize));
  }
  if (!file.eof()) {
    const std::string reason = std::generic_category().message(errno);
    throw InvalidInput(std::format("cannot read {}: {}", quote(path), reason));
  }
  return text;
}

void Loader::load_text(std::string_view text, const std::string& path) {
  std::size_t number = 0;
  for (const Line& line : split_lines(text)) {
    ++number;
    try {
      if (const Words words = line.words(); !words.empty()) apply(words, path);
    } catch (const InvalidInput& error) {
      throw InvalidInput(std::format("{}:{}: {}", path, number, error.what()));
    }
  }
}

void Loader::load_option(const Words& words) {
  try {
    apply(words, "");
  } catch (const InvalidInput& error) {
    throw InvalidInput(std::format("command line: {}", error.what()));
  }
}

std::optional<std::string> Loader::notice() const {
  if (ignored_.empty()) return std::nullopt;
  return "These settings do not apply to Cardis and have no effect: " +
         join(Words(ignored_.begin(), ignored_.end()), ", ");
}

void Loader::apply(const Words& words, const std::string& path) {
  const std::string name = to_lower(words.front());
  const Words values(words.begin() + 1, words.end());
  const bool is_foreign = is_foreign_option(name);
  if (!is_foreign && name != "include" && find_option(name) == nullptr) throw unknown_option(name);
  try {
    if (is_foreign) {
      check_safe_to_ignore(name, values);
      ignored_.insert(name);
    } else if (name == "include") {
      include(values, path);
    } else {
      set_option(name, values);
    }
  } catch (const InvalidInput& error) {
    throw InvalidInput(std::format("{}: {}", name, error.what()));
  }
}

void Loader::set_option(const std::string& name, const Words& values) {
  // Only a first value may start with '#', as a password can.
  const auto is_comment = [](const std::string& word) { return word.starts_with('#'); };
  if (values.size() > 1 && std::any_of(values.begin() + 1, values.end(), is_comment)) {
    throw InvalidInput("a comment needs a line of its own");
  }
  if (name != "save") return find_option(name)->field.parse(settings_, values);

  // The first `save` line replaces the default rules, and later ones add to it.
  Settings parsed;
  find_option(name)->field.parse(parsed, values);
  if (!std::exchange(has_save_line_, true) || parsed.save.empty()) settings_.save.clear();
  settings_.save.insert(settings_.save.end(), parsed.save.begin(), parsed.save.end());
}

void Loader::include(const Words& values, const std::string& from) {
  if (values.size() != 1) throw InvalidInput("takes one path");
  if (includes_ == Includes::kSkip) return;
  if (depth_ == kMaxIncludeDepth) {
    throw InvalidInput(
        std::format("nested more than {} deep; does a file include itself?", kMaxIncludeDepth));
  }
  ++depth_;
  for (const std::string& path :
       expand_wildcards(std::filesystem::path(from).parent_path() / values.front())) {
    if (++included_files_ > kMaxIncludedFiles) {
      throw InvalidInput(std::format("more than {} files are included", kMaxIncludedFiles));
    }
    load_text(read_config_file(path), path);
  }
  --depth_;
}

}  // namespace cardis::config
