#include "importer/table.h"

#include <algorithm>
#include <format>

#include "cardis/base/error.h"
#include "importer/field_splitter.h"
#include "importer/text.h"

namespace cardis::importer {
namespace {

constexpr std::string_view kSeparators = ",;\t|";

bool all_empty(std::span<const std::string_view> fields) {
  return std::all_of(fields.begin(), fields.end(), [](auto field) { return field.empty(); });
}

class Table final : public Format {
 public:
  Table(LineReader& lines, char separator, std::span<const std::string_view> names,
        std::vector<std::size_t> positions)
      : lines_(lines),
        splitter_(separator),
        names_(names.begin(), names.end()),
        positions_(std::move(positions)) {}

  Reading read(std::string_view line, Row& row) override {
    if (!splitter_.split(line, lines_)) {
      row.fault = "a quote is unclosed or misplaced";
      return Reading::kBadRow;
    }
    const std::span<const std::string_view> fields = splitter_.fields();
    if (all_empty(fields) || is_header(fields)) return Reading::kNoData;
    // An unquoted separator in a value moves every later value to the wrong column.
    if (fields.size() > names_.size() && !all_empty(fields.subspan(names_.size()))) {
      return wrong_width(fields, row);
    }
    for (std::size_t i = 0; i < positions_.size(); ++i) {
      if (positions_[i] >= fields.size()) return wrong_width(fields, row);
      row.values[i] = fields[positions_[i]];
    }
    return Reading::kRow;
  }

 private:
  /// Files joined with cat repeat their header.
  bool is_header(std::span<const std::string_view> fields) const {
    return std::equal(fields.begin(), fields.end(), names_.begin(), names_.end());
  }

  Reading wrong_width(std::span<const std::string_view> fields, Row& row) const {
    row.fault = std::format("expected {} fields but found {}: {}", names_.size(), fields.size(),
                            list_names(fields));
    return Reading::kBadRow;
  }

  LineReader& lines_;
  FieldSplitter splitter_;
  std::vector<std::string> names_;
  std::vector<std::size_t> positions_;
};

/// The first column that locate_columns() did not find among `width` names, or null.
const Column* first_missing(std::span<const Column> columns,
                            const std::vector<std::size_t>& positions, std::size_t width) {
  const auto missing = std::find(positions.begin(), positions.end(), width);
  return missing == positions.end() ? nullptr : &columns[missing - positions.begin()];
}

}  // namespace

std::unique_ptr<Format> HeaderSearch::match() {
  for (const char separator : kSeparators) {
    lines_.repeat();
    FieldSplitter splitter(separator);
    if (!splitter.split(lines_.next().value(), lines_)) continue;
    std::unique_ptr<Format> table = given_names_.empty()
                                        ? match_header(splitter.fields(), separator)
                                        : match_width(splitter.fields().size(), separator);
    if (table) return table;
    lines_.retract();
  }
  return nullptr;
}

std::unique_ptr<Format> HeaderSearch::match_header(std::span<const std::string_view> names,
                                                   char separator) {
  std::vector<std::size_t> positions = locate_columns(columns_, names);
  const Column* missing = first_missing(columns_, positions, names.size());
  if (missing == nullptr) {
    return std::make_unique<Table>(lines_, separator, names, std::move(positions));
  }
  const std::size_t found = columns_.size() - std::erase(positions, names.size());
  if (const std::pair closeness(found, names.size()); closeness > closest_) {
    closest_ = closeness;
    failure_ = describe_missing(*missing, std::format("line {}", lines_.number()), names);
    if (found == 0) failure_ += ", or give --columns if there is no header row";
  }
  return nullptr;
}

std::unique_ptr<Format> HeaderSearch::match_width(std::size_t width, char separator) {
  const std::vector<std::string_view> names(given_names_.begin(), given_names_.end());
  std::vector<std::size_t> positions = locate_columns(columns_, names);
  if (const Column* missing = first_missing(columns_, positions, names.size())) {
    throw InvalidInput(describe_missing(*missing, "--columns", names));
  }
  if (width != names.size()) {
    failure_ = std::format("no line has the {} fields that --columns names", names.size());
    return nullptr;
  }
  lines_.repeat();
  return std::make_unique<Table>(lines_, separator, names, std::move(positions));
}

}  // namespace cardis::importer
