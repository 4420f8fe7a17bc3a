#include "importer/table.h"

#include <algorithm>
#include <format>

#include "importer/ambiguous_row.h"
#include "importer/text.h"
#include "importer/time_reader.h"

namespace cardis::importer {
namespace {

bool all_empty(std::span<const std::string_view> fields) {
  return std::ranges::all_of(fields, &std::string_view::empty);
}

bool is_time(std::string_view text) {
  return TimeReader(DateOrder::kDayFirst).read(text) ||
         TimeReader(DateOrder::kMonthFirst).read(text);
}

}  // namespace

Table::Table(LineReader& lines, std::span<const Column> columns, char separator, Quotes quotes,
             Fields names)
    : lines_(lines),
      columns_(columns),
      quotes_(quotes),
      splitter_(separator, quotes),
      probe_(separator, quotes) {
  bind(names);
}

Reading Table::read(std::string_view line, Row& row) {
  if (!splitter_.split_line(line) && !split_quoted()) {
    row.fault = "a quote is unclosed or misplaced; if quotes are plain text, pass --quotes none";
    return Reading::kBadRow;
  }
  const Fields fields = splitter_.fields();
  if (all_empty(fields) || adopt_header(fields)) return Reading::kNoData;
  if (!fits(fields)) {
    row.fault = std::format("expected {} fields but found {}: {}", names_.size(), fields.size(),
                            list_names(fields));
    return Reading::kBadRow;
  }
  for (std::size_t i = 0; i < positions_.size(); ++i) row.values[i] = fields[positions_[i]];
  return Reading::kRow;
}

bool Table::was_meant_as_row(std::string_view line) {
  return time_position_ && looks_like_row(line) &&
         std::ranges::none_of(positions_, [&](auto i) { return probe_.fields()[i].empty(); });
}

void Table::bind(Fields names) {
  positions_ = locate_columns(columns_, names);
  names_.assign(names.begin(), names.end());
  // In a table of several columns, a line of one field is a footer such as "(5 rows)".
  const bool several = !all_empty(names.subspan(1));
  fewest_fields_ = std::max<std::size_t>(std::ranges::max(positions_) + 1, several ? 2 : 1);
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (columns_[i].role == Role::kTime) time_position_ = positions_[i];
  }
}

/// Files joined with cat repeat their header, perhaps with columns moved, added or taken away. One
/// value that equals a name is chance, as with the language "id"; two are a header.
bool Table::adopt_header(Fields fields) {
  const auto is_repeated = [&](std::string_view name) {
    return !name.empty() && std::ranges::contains(fields, name);
  };
  if (!std::ranges::all_of(positions_, [&](auto i) { return is_repeated(names_[i]); }))
    return false;
  if (std::ranges::count_if(names_, is_repeated) < 2 && !std::ranges::equal(fields, names_)) {
    return false;
  }
  bind(fields);
  return true;
}

/// Two stray quotes, as in `"best tv` and `55"`, make one valid field of all that lies between
/// them. They give themselves away by enclosing lines that look like rows.
bool Table::split_quoted() {
  int rows = 0;
  const bool valid = splitter_.split_row(lines_, [&](std::string_view line) {
    return quotes_ == Quotes::kCsv || !looks_like_row(line) || ++rows < 2;
  });
  if (quotes_ == Quotes::kCsv || (valid && splitter_.fields().size() >= names_.size()))
    return valid;
  if (split_at_every_tab(valid)) return true;
  if (rows < 2) return valid;
  throw AmbiguousRow(
      "a quoted field takes in lines that look like rows; pass --quotes none if quotes are plain "
      "text, or --quotes csv if the field has several lines");
}

/// TSV is usually written without quoting, so its odd quotes are text unless they are in a value
/// that the import uses.
bool Table::split_at_every_tab(bool only_full_width) {
  if (splitter_.separator() != '\t' || !looks_like_row(lines_.first_line())) return false;
  const Fields fields = probe_.fields();
  if (only_full_width && fields.size() != names_.size()) return false;
  if (std::ranges::any_of(positions_, [&](auto i) { return fields[i].starts_with('"'); })) {
    return false;
  }
  lines_.retract();
  splitter_.split_line(lines_.first_line());
  return true;
}

/// Whether the line would be a row by itself if its odd quotes were text.
bool Table::looks_like_row(std::string_view line) {
  probe_.split_line(line);
  const Fields fields = probe_.fields();
  if (!time_position_) return fields.size() == names_.size();
  return fields.size() >= fewest_fields_ && is_time(fields[*time_position_]);
}

/// Spreadsheets leave out empty fields at the end of a row, or add some. A value too many means an
/// unquoted separator, which has moved the later values to the wrong columns.
bool Table::fits(Fields fields) const {
  return fields.size() >= fewest_fields_ &&
         (fields.size() <= names_.size() || all_empty(fields.subspan(names_.size())));
}

}  // namespace cardis::importer
