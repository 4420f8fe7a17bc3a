#include "importer/json_lines.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <expected>
#include <string>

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

/// A valid JSON object with each number made a string, so that its digits survive parsing.
std::string quote_numbers(std::string_view json) {
  std::string quoted;
  while (!json.empty()) {
    std::size_t end = 1;
    const bool number = json[0] == '-' || is_digit(json[0]);
    if (number) {
      end = json.find_first_not_of("0123456789+-.eE");
    } else if (json[0] == '"') {
      while (json[end] != '"') end += json[end] == '\\' ? 2 : 1;
      ++end;
    }
    const std::string_view mark = number ? "\"" : "";
    quoted.append(mark).append(json.substr(0, end)).append(mark);
    json.remove_prefix(end);
  }
  return quoted;
}

/// A value as a table would hold it, so that 7 and "7" are one visitor. A fraction is only as exact
/// as a double, which will do for a time.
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

/// A number as it was written, except that 7.0 and 7e0 are 7. `parsed` is its spelling as a double.
std::string_view spell_exactly(std::string_view written, std::string_view parsed) {
  constexpr std::size_t kDigitsOfADouble = 15;
  if (const std::size_t exponent = written.find_first_of("eE");
      exponent != std::string_view::npos) {
    return std::max(exponent, parsed.size()) > kDigitsOfADouble ? written : parsed;
  }
  const std::size_t last = written.find_last_not_of('0');
  return written[last] == '.' ? written.substr(0, last) : written;
}

/// Drops what syslog, the journal or a container runtime put before the object.
std::string_view without_prefix(std::string_view line) {
  const std::size_t start = line.find('{');
  // A quote or bracket before it means that the line is other JSON, or the rest of a torn object.
  const bool prefixed = start != std::string_view::npos && !line.substr(0, start).contains('"') &&
                        !line.starts_with("[{");
  return prefixed ? line.substr(start) : line;
}

class JsonLines final : public Format {
 public:
  explicit JsonLines(std::span<const Column> columns)
      : columns_(columns), numbers_(columns.size()) {}

  Reading read(std::string_view line, Row& row) override {
    if (is_remark(line)) return Reading::kNoData;
    line = without_prefix(line);
    object fields;
    constexpr bool kNeedsPadding = false;
    if (const auto error = parser_.parse(line.data(), line.size(), kNeedsPadding).get(fields)) {
      row.fault = std::string("not one JSON object: ") + simdjson::error_message(error);
      return Reading::kBadRow;
    }
    as_written_.reset();
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      auto value = read_column(i, fields, line);
      if (!value) {
        row.fault = std::move(value).error();
        return Reading::kBadRow;
      }
      row.values[i] = *value;
    }
    return Reading::kRow;
  }

  bool was_meant_as_row(std::string_view line) override { return !is_remark(line); }

 private:
  std::expected<std::string_view, std::string> read_column(std::size_t index, object fields,
                                                           std::string_view line) {
    const Column& column = columns_[index];
    const std::optional<element> value = find_json_path(fields, column.name);
    if (!value) {
      std::vector<std::string_view> names;
      for (const auto field : fields) names.push_back(field.key);
      return std::unexpected(describe_missing(column, "the object", names));
    }
    const std::optional<std::string_view> text = spell_json_scalar(*value, numbers_[index]);
    if (!text) {
      return std::unexpected(excerpt(column.name) + " holds an object or array, not one value");
    }
    if (value->type() != element_type::DOUBLE || column.role == Role::kTime) return *text;
    // A double keeps 15 digits, and ids may differ in later ones.
    if (!as_written_) as_written_ = second_parser_.parse(quote_numbers(line)).get_object().value();
    return spell_exactly(find_json_path(*as_written_, column.name)->get_string().value(), *text);
  }

  std::span<const Column> columns_;
  std::vector<NumberText> numbers_;
  simdjson::dom::parser parser_;
  simdjson::dom::parser second_parser_;
  std::optional<object> as_written_;  // the current row after quote_numbers(), once it is needed
};

}  // namespace

std::unique_ptr<Format> match_json_lines(std::string_view line, std::span<const Column> columns) {
  line = trim(line);
  auto format = std::make_unique<JsonLines>(columns);
  if (line.starts_with('{') && (line.size() == 1 || trim(line.substr(1)).starts_with('"'))) {
    return format;
  }
  Row row{.values = std::vector<std::string_view>(columns.size())};
  return format->read(line, row) == Reading::kRow ? std::move(format) : nullptr;
}

}  // namespace cardis::importer
