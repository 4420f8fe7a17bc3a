#pragma once

#include <format>
#include <string>
#include <string_view>

/// The server's diagnostic log. Thread-safe. Pass users' text through quote().
namespace cardis::log {

/// Redis's `loglevel` values.
enum class Level { kDebug, kVerbose, kNotice, kWarning, kNothing };

/// Sends the log to the end of `path`, or to standard output if it is empty. Call it before other
/// threads start. Throws if the file cannot be opened. If it is later renamed or removed, the next
/// line starts a new one.
void open(const std::string& path);
void set_level(Level level);
void write(Level level, std::string_view message);

template <class... Values>
void verbose(std::format_string<Values...> format, Values&&... values) {
  write(Level::kVerbose, std::format(format, std::forward<Values>(values)...));
}

template <class... Values>
void notice(std::format_string<Values...> format, Values&&... values) {
  write(Level::kNotice, std::format(format, std::forward<Values>(values)...));
}

template <class... Values>
void warning(std::format_string<Values...> format, Values&&... values) {
  write(Level::kWarning, std::format(format, std::forward<Values>(values)...));
}

}  // namespace cardis::log
