#include "replication/protocol.h"

#include <algorithm>

#include "replication/errors.h"

namespace cardis::replication {

std::optional<std::string> take_line(Buffer& input) {
  constexpr std::size_t kLongestLine = 4096;
  input.consume(std::min(input.view().find_first_not_of("\r\n"), input.size()));
  const std::size_t end = input.view().substr(0, kLongestLine).find("\r\n");
  if (end == std::string_view::npos) {
    if (input.size() < kLongestLine) return std::nullopt;
    throw LinkError("it does not speak Redis's protocol");
  }
  std::string line(input.view().substr(0, end));
  input.consume(end + 2);
  return line;
}

}  // namespace cardis::replication
