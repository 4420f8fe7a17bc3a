#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "importer/line_reader.h"

struct csv_parser;

namespace cardis::importer {

/// Cuts the rows of a table into trimmed fields. A row without quoted fields is cut in place, which
/// is several times faster than libcsv; libcsv reads the others.
class FieldSplitter {
 public:
  explicit FieldSplitter(char separator);

  /// Returns false if the row's quotes are unbalanced. A quoted field may go on into further lines
  /// of `more`; a failure gives those lines back.
  bool split(std::string_view line, LineReader& more);
  /// They last until the next line is read or split.
  std::span<const std::string_view> fields() const { return fields_; }

 private:
  bool split_plain(std::string_view line);
  bool split_quoted(std::string_view line, LineReader& more);
  bool parse(std::string_view text);

  char separator_;
  std::unique_ptr<csv_parser, void (*)(csv_parser*)> parser_;
  std::vector<std::string_view> fields_;
  std::string unquoted_;  // the fields from libcsv, back to back
  std::vector<std::size_t> field_ends_;
};

}  // namespace cardis::importer
