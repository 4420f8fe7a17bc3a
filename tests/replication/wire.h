#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cardis/base/text.h"
#include "cardis/resp/request.h"

namespace cardis::replication {

/// Commands written as for redis-cli, with " ; " between them, in RESP.
inline std::string wire(std::string_view lines) {
  Buffer out;
  std::vector<std::string_view> command;
  const std::vector<std::string> words = split_words(std::string(lines) + " ;").value();
  for (const std::string& word : words) {
    if (word != ";") {
      command.push_back(word);
    } else {
      resp::append_command(out, command);
      command.clear();
    }
  }
  return std::string(out.view());
}

}  // namespace cardis::replication
