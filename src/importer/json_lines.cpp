#include "importer/json_lines.h"

#include <simdjson.h>

#include <array>
#include <charconv>
#include <cmath>

#include "importer/text.h"

namespace cardis::importer {
namespace {

using simdjson::dom::element;
using simdjson::dom::element_type;
using simdjson::dom::object;

static_assert(LineReader::kPadding >= simdjson::SIMDJSON_PADDING);

std::optional<element> find_json_member(object parent, std::string_view name) {
  if (element value; parent.at_key(name).get(value) == simdjson::SUCCESS) return value;
  for (const auto [key, value] : parent) {
    if (similar_names(key, name)) return value;
  }
  return std::nullopt;
}

std::optional<element> find_json_path(object parent, std::string_view path) {
  while (true) {
    if (const std::optional<element> value = find_json_member(parent, path)) return value;
    const std::size_t dot = path.find('.');
    if (dot == std::string_view::npos) return std::nullopt;
    const std::optional<element> child = find_json_member(parent, path.substr(0, dot));
    if (!child || child->get(parent) != simdjson::SUCCESS) return std::nullopt;
    path.remove_prefix(dot + 1);
  }
}

using NumberText = std::array<char, 32>;

template <class Number>
std::string_view spell_number(Number number, NumberText& text) {
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr};
}

/// A value as a table would hold it, so that 7, 7.0 and "7" are one visitor.
std::optional<std::string_view> spell_json_scalar(element value, NumberText& text) {
  switch (value.type()) {
    case element_type::STRING:
      return trim(value.get_string().value_unsafe());
    case element_type::INT64:
      return spell_number(value.get_int64().value_unsafe(), text);
    case element_type::UINT64:
      return spell_number(value.get_uint64().value_unsafe(), text);
    case element_type::DOUBLE: {
      const double number = value.get_double().value_unsafe();
      const bool whole = std::trunc(number) == number && std::abs(number) < 0x1p63;
      return whole ? spell_number(static_cast<std::int64_t>(number), text)
                   : spell_number(number, text);
    }
    case element_type::BOOL:
      return value.get_bool().value_unsafe() ? "true" : "false";
    case element_type::NULL_VALUE:
      return "";
    default:
      return std::nullopt;
  }
}

class JsonLines final : public Format {
 public:
  explicit JsonLines(std::span<const Column> columns)
      : columns_(columns), numbers_(columns.size()) {}

  Reading read(std::string_view line, Row& row) override {
    object fields;
    constexpr bool kNeedsPadding = false;
    if (const auto error = parser_.parse(line.data(), line.size(), kNeedsPadding).get(fields)) {
      row.fault = std::string("not one JSON object: ") + simdjson::error_message(error);
      return Reading::kBadRow;
    }
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const std::optional<element> value = find_json_path(fields, columns_[i].name);
      if (!value) return missing(columns_[i], fields, row);
      const std::optional<std::string_view> text = spell_json_scalar(*value, numbers_[i]);
      if (!text) {
        row.fault = excerpt(columns_[i].name) + " holds an object or array, not one value";
        return Reading::kBadRow;
      }
      row.values[i] = *text;
    }
    return Reading::kRow;
  }

 private:
  static Reading missing(const Column& column, object fields, Row& row) {
    std::vector<std::string_view> names;
    for (const auto field : fields) names.push_back(field.key);
    row.fault = describe_missing(column, "the object", names);
    return Reading::kBadRow;
  }

  std::span<const Column> columns_;
  std::vector<NumberText> numbers_;
  simdjson::dom::parser parser_;
};

}  // namespace

std::unique_ptr<Format> match_json_lines(std::string_view line, std::span<const Column> columns) {
  line = trim(line);
  const bool starts_object =
      line.starts_with('{') && (line.size() == 1 || trim(line.substr(1)).starts_with('"'));
  return starts_object ? std::make_unique<JsonLines>(columns) : nullptr;
}

}  // namespace cardis::importer
