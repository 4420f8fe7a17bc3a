#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cardis/importer/options.h"
#include "importer/field_splitter.h"
#include "importer/format.h"

namespace cardis::importer {

/// The rows of a CSV or TSV table.
class Table final : public Format {
 public:
  /// `names` holds each of `columns`.
  Table(LineReader& lines, std::span<const Column> columns, char separator, Quotes quotes,
        std::span<const std::string_view> names);

  /// Throws AmbiguousRow if a quoted field may have swallowed other rows.
  Reading read(std::string_view line, Row& row) override;
  /// Titles are not rows, though some are as wide as one; so this needs a time to go by.
  bool was_meant_as_row(std::string_view line) override;

 private:
  using Fields = std::span<const std::string_view>;

  void bind(Fields names);
  bool adopt_header(Fields fields);
  bool split_quoted();
  bool split_at_every_tab(bool only_full_width);
  bool looks_like_row(std::string_view line);
  bool fits(Fields fields) const;

  LineReader& lines_;
  std::span<const Column> columns_;
  Quotes quotes_;
  FieldSplitter splitter_;
  FieldSplitter probe_;  // for looking at a line while splitter_ is busy
  std::vector<std::string> names_;
  std::vector<std::size_t> positions_;
  std::size_t fewest_fields_ = 0;
  std::optional<std::size_t> time_position_;
};

}  // namespace cardis::importer
