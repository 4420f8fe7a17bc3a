#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace cardis::resp {

/// One RESP2 reply. Its text points into the bytes that it was parsed from.
struct Reply {
  enum class Type { kNull, kStatus, kError, kInteger, kBulk, kArray };

  Type type = Type::kNull;
  std::string_view text;  ///< Of a status, error, bulk string or integer.
  std::int64_t integer = 0;
  std::vector<Reply> elements;

  bool is_error() const { return type == Type::kError; }
  /// The value for `name` in a map, which RESP2 sends as a flat array. Throws ProtocolError if
  /// there is none.
  const Reply& field(std::string_view name) const;
};

/// Removes one reply from the front of `input`. Returns nothing, and leaves `input` alone, if the
/// reply is not all there. Throws ProtocolError.
std::optional<Reply> take_reply(std::string_view& input);

}  // namespace cardis::resp
