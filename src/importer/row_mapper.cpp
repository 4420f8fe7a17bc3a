#include "importer/row_mapper.h"

#include <algorithm>
#include <chrono>
#include <format>

#include "cardis/base/error.h"
#include "importer/text.h"

namespace cardis::importer {
namespace {

/// ASCII's unit separator, which goes between the parts of an id.
constexpr char kIdJoiner = '\x1F';

/// Spreadsheets and floating-point columns turn long numbers into the likes of 1.23457E+15, which
/// many visitors then share. Such a number has fewer decimals than its exponent.
bool is_rounded_number(std::string_view id) {
  if (id.size() < 7 || !is_digit(id[0]) || (id[1] != '.' && id[1] != ',')) return false;
  const std::size_t decimals = id.size() - 6;
  const auto exponent = parse_integer<std::size_t>(id.substr(id.size() - 2));
  return equals_ignoring_case(id.substr(id.size() - 4, 2), "e+") && exponent >= 11U &&
         decimals < exponent;
}

/// Databases export a missing value so. As an id, it would be one more visitor.
bool is_null(std::string_view id) { return equals_ignoring_case(id, "null") || id == "\\N"; }

/// What logs, data frames and scripts write where there is no id. It may be part of one, as is the
/// "-" of a client that names no agent.
bool is_placeholder(std::string_view id) {
  return id.empty() || id == "-" || id == "NaN" || id == "None" || id == "N/A" || id == "#N/A" ||
         id == "undefined";
}

char* write_digits(char* out, unsigned number, int digits) {
  for (int i = digits - 1; i >= 0; --i, number /= 10) out[i] = static_cast<char>('0' + number % 10);
  return out + digits;
}

}  // namespace

RowMapper::RowMapper(const Options& options) {
  if (!options.counter.zone.empty()) zone_ = types::uv::Zone::named(options.counter.zone);
  for (const std::string& name : options.id_columns) id_columns_.push_back(need(name, Role::kId));
  parse_key_pattern(options.key);
  const auto is_time = [](const KeyPart& part) { return part.kind == KeyPart::Kind::kTime; };
  if (!options.plain_sketches || std::ranges::any_of(key_parts_, is_time)) {
    time_column_ = need(options.time_column, Role::kTime);
  }
}

void RowMapper::parse_key_pattern(std::string_view pattern) {
  if (pattern.empty()) throw InvalidInput("--key is empty");
  while (!pattern.empty()) {
    std::size_t length = std::min(pattern.find_first_of("{}"), pattern.size());
    if (length > 0) {
      key_parts_.push_back({KeyPart::Kind::kText, std::string(pattern.substr(0, length))});
    } else if (pattern.starts_with("{{") || pattern.starts_with("}}")) {
      key_parts_.push_back({KeyPart::Kind::kText, std::string(1, pattern[0])});
      length = 2;
    } else {
      const std::size_t end = pattern.find_first_of("{}", 1);
      if (pattern[0] != '{' || end == std::string_view::npos || pattern[end] != '}') {
        throw InvalidInput("--key has an unmatched brace; write {{ or }} for a literal one");
      }
      add_placeholder(pattern.substr(1, end - 1));
      length = end + 1;
    }
    pattern.remove_prefix(length);
  }
}

void RowMapper::add_placeholder(std::string_view name) {
  static constexpr std::pair<std::string_view, std::string_view> kTimeShapes[] = {
      {"month", "YYYY-MM"}, {"date", "YYYY-MM-DD"}, {"hour", "YYYY-MM-DDThh"}};
  for (const auto& [placeholder, shape] : kTimeShapes) {
    if (name != placeholder) continue;
    key_parts_.push_back({KeyPart::Kind::kTime, {}, shape.size()});
    return;
  }
  key_parts_.push_back({KeyPart::Kind::kColumn, {}, need(name, Role::kKey)});
}

std::size_t RowMapper::need(std::string_view name, Role role) {
  if (trim(name).empty())
    throw InvalidInput(std::format("{} has an empty column name", flag_of(role)));
  columns_.push_back({std::string(trim(name)), role});
  return columns_.size() - 1;
}

bool RowMapper::map(Row& row, std::uint64_t line, TimeReader& times, Batch& batch) {
  Moment time;
  if (time_column_) {
    const std::optional<Moment> read = times.read(row.values[*time_column_]);
    if (!read) {
      row.fault = times.describe_failure(row.values[*time_column_]);
      return false;
    }
    time = *read;
  }
  if (!build_id(row) || !build_key(row, time)) return false;
  batch.add(key_.view(), id_.view(), time, line);
  return true;
}

bool RowMapper::build_id(Row& row) {
  id_.clear();
  bool identifies = false;
  for (const std::size_t column : id_columns_) {
    const std::string_view part = is_null(row.values[column]) ? "" : row.values[column];
    if (is_rounded_number(part)) {
      row.fault = "a spreadsheet rounded the id " + excerpt(part) + "; export that column as text";
      return false;
    }
    identifies = identifies || !is_placeholder(part);
    id_.append(part);
    id_.push_back(kIdJoiner);
  }
  if (!identifies) {
    const std::string_view value = row.values[id_columns_[0]];
    row.fault =
        std::format("{} is {}, so the row has no id", excerpt(columns_[id_columns_[0]].name),
                    value.empty() ? "empty" : excerpt(value));
    return false;
  }
  id_.truncate(id_.size() - 1);
  return true;
}

bool RowMapper::build_key(Row& row, Moment time) {
  key_.clear();
  for (const KeyPart& part : key_parts_) {
    if (part.kind == KeyPart::Kind::kText) {
      key_.append(part.text);
    } else if (part.kind == KeyPart::Kind::kTime) {
      key_.append(spell_hour(time).substr(0, part.number));
    } else if (!row.values[part.number].empty()) {
      key_.append(row.values[part.number]);
    } else {
      row.fault = excerpt(columns_[part.number].name) + " is empty, so the row has no key";
      return false;
    }
  }
  return true;
}

std::string_view RowMapper::spell_hour(Moment time) {
  using namespace std::chrono;
  const sys_time<milliseconds> local{milliseconds(time.local_time_in(zone_))};
  const sys_days midnight = floor<days>(local);
  const year_month_day date(midnight);
  char* out = write_digits(hour_text_.data(), static_cast<unsigned>(int{date.year()}), 4);
  *out++ = '-';
  out = write_digits(out, unsigned{date.month()}, 2);
  *out++ = '-';
  out = write_digits(out, unsigned{date.day()}, 2);
  *out++ = 'T';
  write_digits(out, static_cast<unsigned>((local - midnight) / hours(1)), 2);
  return {hour_text_.data(), hour_text_.size()};
}

}  // namespace cardis::importer
