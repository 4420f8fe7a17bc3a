#include "importer/header_search.h"

#include <algorithm>
#include <format>
#include <vector>

#include "cardis/base/error.h"
#include "importer/field_splitter.h"
#include "importer/table.h"
#include "importer/text.h"

namespace cardis::importer {

HeaderSearch::HeaderSearch(LineReader& lines, std::span<const Column> columns,
                           const TableOptions& options)
    : lines_(lines),
      columns_(columns),
      options_(options),
      separators_(options.separator ? std::string(1, *options.separator) : ",;\t|") {}

std::unique_ptr<Format> HeaderSearch::match_header() {
  // A title with a stray quote must not hide the header, nor keep a pipe's rows waiting.
  const auto may_enclose = [this](std::string_view line) { return !is_unquoted_header(line); };
  for (const char separator : separators_) {
    FieldSplitter splitter(separator, options_.quotes);
    if (!splitter.split_line(lines_.first_line()) && !splitter.split_row(lines_, may_enclose)) {
      continue;
    }
    const Column* missing = first_missing(splitter.fields());
    if (missing == nullptr) {
      return std::make_unique<Table>(lines_, columns_, separator, options_.quotes,
                                     splitter.fields());
    }
    note_failure(*missing, splitter.fields());
    lines_.retract();
  }
  return nullptr;
}

std::unique_ptr<Format> HeaderSearch::match_width() {
  const std::vector<std::string_view> names(std::from_range, options_.header);
  if (const Column* missing = first_missing(names)) {
    throw InvalidInput(describe_missing(*missing, "--columns", names));
  }
  std::string fitting = separators_;
  std::erase_if(fitting, [this](char separator) { return !has_given_width(separator); });
  if (fitting.empty()) {
    failure_ = std::format("no line has the {} fields that --columns names", names.size());
    return nullptr;
  }
  if (fitting.size() > 1 && names.size() > 1) {
    throw InvalidInput(std::format("line {} could be separated by {} or by {}; pass --separator",
                                   lines_.number(), excerpt(fitting.substr(0, 1)),
                                   excerpt(fitting.substr(1, 1))));
  }
  if (!is_unquoted_header(lines_.first_line())) lines_.repeat();
  return std::make_unique<Table>(lines_, columns_, fitting[0], options_.quotes, names);
}

const Column* HeaderSearch::first_missing(Names names) const {
  const std::vector<std::size_t> positions = locate_columns(columns_, names);
  const auto missing = std::ranges::find(positions, names.size());
  return missing == positions.end() ? nullptr : &columns_[missing - positions.begin()];
}

bool HeaderSearch::is_unquoted_header(std::string_view line) const {
  return !line.contains('"') && std::ranges::any_of(separators_, [&](char separator) {
    FieldSplitter splitter(separator, Quotes::kNone);
    splitter.split_line(line);
    return options_.header.empty()
               ? first_missing(splitter.fields()) == nullptr
               : std::ranges::equal(splitter.fields(), options_.header, similar_names);
  });
}

/// A row whose quote is still open at the end of its first line counts if that line is wide enough,
/// so that nothing is waited for. The table judges the quote.
bool HeaderSearch::has_given_width(char separator) {
  const std::size_t width = options_.header.size();
  FieldSplitter splitter(separator, options_.quotes);
  const bool complete = splitter.split_line(lines_.first_line());
  const bool first_line_fits = splitter.fields().size() == width;
  if (complete) return first_line_fits;
  const bool valid = splitter.split_row(lines_, [&](std::string_view) { return !first_line_fits; });
  lines_.retract();
  return valid ? splitter.fields().size() == width : first_line_fits;
}

void HeaderSearch::note_failure(const Column& missing, Names names) {
  const std::size_t found =
      columns_.size() - std::ranges::count(locate_columns(columns_, names), names.size());
  if (const std::pair closeness(found, names.size()); closeness > closest_) {
    closest_ = closeness;
    failure_ = describe_missing(missing, std::format("line {}", lines_.number()), names);
    if (found == 0) failure_ += ", or give --columns if there is no header row";
  }
}

}  // namespace cardis::importer
