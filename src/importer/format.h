#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cardis/importer/options.h"
#include "importer/line_reader.h"

namespace cardis::importer {

/// What the import uses a column for.
enum class Role { kId, kKey, kTime };

/// The option that names columns for `role`.
std::string_view flag_of(Role role);

/// A column that the import needs.
struct Column {
  std::string name;
  Role role;
};

/// The needed columns of one row.
struct Row {
  std::vector<std::string_view> values;  ///< One for each Column, trimmed; empty if absent.
  std::string fault;                     ///< Why the row is bad, when it is.
};

enum class Reading { kRow, kBadRow, kNoData };

/// One kind of file. A format is bound to its columns when it is made.
class Format {
 public:
  virtual ~Format() = default;

  /// Reads the row that starts at `line`. The values last until the next line is read. Throws
  /// AmbiguousRow.
  virtual Reading read(std::string_view line, Row& row) = 0;
  /// Whether a line from above the first row is a lost row, rather than a title or remark.
  virtual bool was_meant_as_row(std::string_view line) = 0;
};

/// Where the rows of an input start, and how to read them.
struct Layout {
  std::unique_ptr<Format> format;  ///< Null if the input is empty.
  /// Lines above the first row that should have been rows too. A table's titles are not.
  std::vector<std::uint64_t> unreadable_lines;
};

/// Tells the format from the content, and leaves `lines` before the first row. Throws InvalidInput
/// if a column cannot be found.
Layout detect_layout(LineReader& lines, std::span<const Column> columns, const Options& options);

/// The position in `names` of each column, or names.size() for one that is missing. The same
/// spelling wins over a similar one. Throws InvalidInput if two names fit equally well.
std::vector<std::size_t> locate_columns(std::span<const Column> columns,
                                        std::span<const std::string_view> names);

/// A message that `column` is not among `names`, which belong to `owner`.
std::string describe_missing(const Column& column, std::string_view owner,
                             std::span<const std::string_view> names);

}  // namespace cardis::importer
