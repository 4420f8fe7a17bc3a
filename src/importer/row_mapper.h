#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cardis/base/buffer.h"
#include "cardis/importer/options.h"
#include "cardis/types/uv/zone.h"
#include "importer/batch.h"
#include "importer/format.h"
#include "importer/time_reader.h"

namespace cardis::importer {

/// Turns rows into visits, as --key, --id and --time say.
class RowMapper {
 public:
  /// Throws InvalidInput if the key pattern or the zone is not valid.
  explicit RowMapper(const Options& options);

  /// What it needs of each row.
  std::span<const Column> columns() const { return columns_; }
  /// Adds the row's visit to `batch`, or sets the row's fault and returns false. Throws
  /// AmbiguousRow if its time is ambiguous.
  bool map(Row& row, std::uint64_t line, TimeReader& times, Batch& batch);

 private:
  struct KeyPart {
    enum class Kind { kText, kColumn, kTime };
    Kind kind;
    std::string text;
    std::size_t number = 0;  ///< The column's index, or how much of "2026-03-14T09" to take.
  };

  void parse_key_pattern(std::string_view pattern);
  void add_placeholder(std::string_view name);
  std::size_t need(std::string_view name, Role role);

  bool build_id(Row& row);
  bool build_key(Row& row, Moment time);
  std::string_view spell_hour(Moment time);

  std::vector<Column> columns_;
  std::vector<std::size_t> id_columns_;
  std::optional<std::size_t> time_column_;
  std::vector<KeyPart> key_parts_;
  types::uv::Zone zone_;
  Buffer id_;
  Buffer key_;
  std::array<char, 13> hour_text_{};
};

}  // namespace cardis::importer
