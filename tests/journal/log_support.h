#pragma once

#include <string>
#include <vector>

#include "cardis/base/text.h"
#include "cardis/journal/log_reader.h"

namespace cardis::journal {

using Lines = std::vector<std::string>;

/// Commands, given as lines of words, in RESP.
inline std::string wire(const Lines& lines) {
  Buffer out;
  for (const std::string& line : lines) {
    const std::vector<std::string> words = *split_words(line);
    resp::append_command(out, std::vector<std::string_view>(words.begin(), words.end()));
  }
  return std::string(out.view());
}

/// Appends the reader's commands, as lines of words, until it ends or throws.
inline void read_into(Lines& lines, LogReader& reader) {
  for (auto batch = reader.next(); !batch.empty(); batch = reader.next()) {
    for (const resp::Request& request : batch) {
      std::string& line = lines.emplace_back();
      for (const std::string_view word : request.args) (line += line.empty() ? "" : " ") += word;
    }
  }
}

inline Lines read_log(std::string_view file, std::optional<std::uint64_t> previous_size = {}) {
  LogReader reader(file, 0, previous_size);
  Lines lines;
  read_into(lines, reader);
  return lines;
}

}  // namespace cardis::journal
