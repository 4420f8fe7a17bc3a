#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "cardis/importer/options.h"
#include "importer/format.h"

namespace cardis::importer {

/// Finds where a CSV or TSV table starts, and its separator. The header is the first line that
/// holds every needed column under some separator, so titles above it do no harm. If the options
/// name the columns, there is no header and the table starts at the first line of that width.
class HeaderSearch {
 public:
  HeaderSearch(LineReader& lines, std::span<const Column> columns, const TableOptions& options);

  /// The table's format, if it starts at the current row. Throws InvalidInput if that row can be
  /// read in two ways.
  std::unique_ptr<Format> match() {
    return options_.header.empty() ? match_header() : match_width();
  }
  /// Says what was missing from the line that came closest.
  const std::string& describe_failure() const { return failure_; }

 private:
  using Names = std::span<const std::string_view>;

  std::unique_ptr<Format> match_header();
  std::unique_ptr<Format> match_width();
  /// The first column that is not among `names`, or null.
  const Column* first_missing(Names names) const;
  bool is_unquoted_header(std::string_view line) const;
  bool has_given_width(char separator);
  void note_failure(const Column& missing, Names names);

  LineReader& lines_;
  std::span<const Column> columns_;
  const TableOptions& options_;
  std::string separators_;
  std::pair<std::size_t, std::size_t> closest_;  // columns found, fields
  std::string failure_ = "no header row was found";
};

}  // namespace cardis::importer
