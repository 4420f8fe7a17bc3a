#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cardis::dashboard {

/// The parameters of a URL. Their values are bytes, since key names need not be UTF-8. A parameter
/// that is missing or malformed throws InvalidInput.
class Query {
 public:
  /// `text` is what follows the "?".
  explicit Query(std::string_view text);

  std::optional<std::string_view> find(std::string_view name) const;
  std::string_view require(std::string_view name) const;
  std::int64_t integer(std::string_view name, std::int64_t otherwise) const;
  /// The distinct values of a parameter that may be repeated, sorted.
  std::vector<std::string_view> all(std::string_view name) const;

 private:
  std::vector<std::pair<std::string, std::string>> parameters_;
};

/// Writes any bytes as ASCII that is safe in JSON and as the value of a parameter.
std::string percent_encode(std::string_view bytes);

}  // namespace cardis::dashboard
