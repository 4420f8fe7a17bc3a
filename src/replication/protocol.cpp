#include "replication/protocol.h"

#include <algorithm>
#include <cctype>
#include <limits>

#include "replication/errors.h"

namespace cardis::replication {

bool is_stream_id(std::string_view text) {
  return text.size() == kIdSize &&
         std::ranges::all_of(text, [](unsigned char c) { return std::isxdigit(c) != 0; });
}

bool is_starting_point(std::string_view id, std::int64_t offset) {
  // It leaves room for all that can ever be added.
  constexpr std::int64_t kHighestOffset = std::numeric_limits<std::int64_t>::max() / 2;
  return is_stream_id(id) && offset >= 0 && offset <= kHighestOffset;
}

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
