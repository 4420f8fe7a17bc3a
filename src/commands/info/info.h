#pragma once

#include <format>
#include <string>
#include <string_view>

#include "commands/family.h"

namespace cardis::commands {

/// Builds the text of INFO. Line breaks in a value become spaces, so no text can forge a field.
class InfoWriter {
 public:
  void section(std::string_view title);

  /// A bool is written as 0 or 1.
  template <class Value>
  void field(std::string_view name, const Value& value) {
    line(name, std::format("{}", value));
  }
  void field(std::string_view name, bool value) { line(name, value ? "1" : "0"); }

  const std::string& text() const { return text_; }

 private:
  void line(std::string_view name, std::string value);

  std::string text_;
};

namespace info {
void write_persistence(Call& call, InfoWriter& out);
void write_replication(Call& call, InfoWriter& out);
void write_sync_stats(Call& call, InfoWriter& out);
}  // namespace info

}  // namespace cardis::commands
