#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cardis/base/function_ref.h"
#include "cardis/importer/options.h"
#include "importer/line_reader.h"

struct csv_parser;

namespace cardis::importer {

/// Cuts the rows of a table into trimmed fields. A row without quoted fields is cut in place, which
/// is several times faster than libcsv; libcsv reads the others.
class FieldSplitter {
 public:
  FieldSplitter(char separator, Quotes quotes);

  /// Cuts one line at every separator, and takes the quotes off fields that have just one pair
  /// around them. Returns false if another field starts with a quote, which split_row()
  /// understands.
  bool split_line(std::string_view line);
  /// Cuts the current row of `lines` by the rules of CSV. If a quoted field goes on into further
  /// lines, `may_enclose` is asked about each line of the row. Returns false, and gives the further
  /// lines back, if it declines or the quotes are unbalanced.
  bool split_row(LineReader& lines, FunctionRef<bool(std::string_view)> may_enclose);

  char separator() const { return separator_; }
  /// They last until the next line is read or split.
  std::span<const std::string_view> fields() const { return fields_; }

 private:
  bool parse(std::string_view text);

  char separator_;
  bool unquotes_;
  std::unique_ptr<csv_parser, void (*)(csv_parser*)> parser_;
  std::vector<std::string_view> fields_;
  std::string unquoted_;  // the fields from libcsv, back to back
  std::vector<std::size_t> field_ends_;
};

}  // namespace cardis::importer
