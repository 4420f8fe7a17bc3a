#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "importer/format.h"

namespace cardis::importer {

/// Finds where a CSV or TSV table starts, and its separator. The header is the first line that
/// holds every needed column under some separator, so titles above it do no harm.
class HeaderSearch {
 public:
  /// With `given_names`, the table has no header and starts at the first line of that width.
  HeaderSearch(LineReader& lines, std::span<const Column> columns,
               std::span<const std::string> given_names)
      : lines_(lines), columns_(columns), given_names_(given_names) {}

  /// The table's format, if it starts at the current row.
  std::unique_ptr<Format> match();
  /// Says what was missing from the line that came closest.
  const std::string& describe_failure() const { return failure_; }

 private:
  std::unique_ptr<Format> match_header(std::span<const std::string_view> names, char separator);
  std::unique_ptr<Format> match_width(std::size_t width, char separator);

  LineReader& lines_;
  std::span<const Column> columns_;
  std::span<const std::string> given_names_;
  std::pair<std::size_t, std::size_t> closest_;  // columns found, fields
  std::string failure_ = "no header row was found";
};

}  // namespace cardis::importer
