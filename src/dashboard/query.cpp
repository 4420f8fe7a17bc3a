#include "dashboard/query.h"

#include <algorithm>
#include <charconv>
#include <format>

#include "cardis/base/error.h"
#include "cardis/base/text.h"

namespace cardis::dashboard {
namespace {

std::string percent_decode(std::string_view text) {
  std::string bytes;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      bytes += text[i] == '+' ? ' ' : text[i];
      continue;
    }
    const std::string_view digits = text.substr(i + 1, 2);
    unsigned char byte = 0;
    const char* stop = std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16).ptr;
    if (stop - digits.data() != 2) throw InvalidInput("a % in the URL lacks its two hex digits");
    bytes += static_cast<char>(byte);
    i += 2;
  }
  return bytes;
}

}  // namespace

Query::Query(std::string_view text) {
  while (!text.empty()) {
    const std::string_view parameter = text.substr(0, text.find('&'));
    text.remove_prefix(std::min(parameter.size() + 1, text.size()));
    const std::size_t equals = parameter.find('=');
    if (equals == std::string_view::npos) continue;
    parameters_.emplace_back(parameter.substr(0, equals),
                             percent_decode(parameter.substr(equals + 1)));
  }
}

std::optional<std::string_view> Query::find(std::string_view name) const {
  for (const auto& [known, value] : parameters_) {
    if (known == name) return value;
  }
  return std::nullopt;
}

std::string_view Query::require(std::string_view name) const {
  const std::optional<std::string_view> value = find(name);
  if (!value) throw InvalidInput(std::format("the parameter '{}' is missing", name));
  return *value;
}

std::int64_t Query::integer(std::string_view name, std::int64_t otherwise) const {
  const std::optional<std::string_view> text = find(name);
  const std::optional<std::int64_t> number = text ? parse_integer(*text) : otherwise;
  if (!number) throw InvalidInput(std::format("the parameter '{}' is not an integer", name));
  return *number;
}

std::vector<std::string_view> Query::all(std::string_view name) const {
  std::vector<std::string_view> values;
  for (const auto& [known, value] : parameters_) {
    if (known == name) values.push_back(value);
  }
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  return values;
}

std::string percent_encode(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) {
    const bool plain = (to_lower(byte) >= 'a' && to_lower(byte) <= 'z') ||
                       (byte >= '0' && byte <= '9') || std::string_view("-._~:/").contains(byte);
    if (plain) {
      text += byte;
    } else {
      text += std::format("%{:02X}", static_cast<unsigned char>(byte));
    }
  }
  return text;
}

}  // namespace cardis::dashboard
