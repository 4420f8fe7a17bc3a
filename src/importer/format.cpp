#include "importer/format.h"

#include <algorithm>
#include <format>

#include "cardis/base/error.h"
#include "importer/access_log.h"
#include "importer/json_lines.h"
#include "importer/table.h"
#include "importer/text.h"

namespace cardis::importer {
namespace {

constexpr std::size_t kMaxLinesAboveData = 100;

std::size_t locate_column(const Column& column, std::span<const std::string_view> names) {
  const bool spelt_alike = std::find(names.begin(), names.end(), column.name) != names.end();
  const auto fits = [&](std::string_view name) {
    return spelt_alike ? name == column.name : similar_names(name, column.name);
  };
  const auto found = std::find_if(names.begin(), names.end(), fits);
  if (std::count_if(found, names.end(), fits) > 1) {
    throw InvalidInput(std::format("more than one column is called {} ({}); rename one",
                                   excerpt(column.name), column.flag));
  }
  return static_cast<std::size_t>(found - names.begin());
}

void refuse_foreign_content(std::string_view first_line) {
  if (first_line.find('\0') != std::string_view::npos) {
    throw InvalidInput("this is not UTF-8 text or gzip; unpack it, or save it as CSV UTF-8");
  }
  if (first_line.starts_with('[')) {
    const std::string_view rest = trim(first_line.substr(1));
    if (rest.empty() || rest.starts_with('{')) {
      throw InvalidInput("this is one JSON array, not JSON Lines; pipe it through jq -c '.[]'");
    }
  }
}

}  // namespace

Layout detect_layout(LineReader& lines, std::span<const Column> columns,
                     std::span<const std::string> header) {
  HeaderSearch table(lines, columns, header);
  std::vector<std::uint64_t> passed;
  while (passed.size() < kMaxLinesAboveData) {
    const std::optional<std::string_view> line = lines.next();
    if (!line) break;
    if (header.empty()) {
      if (passed.empty()) refuse_foreign_content(trim(*line));
      std::unique_ptr<Format> format = match_json_lines(*line, columns);
      if (!format) format = match_access_log(*line, columns);
      if (format) {
        lines.repeat();
        return {std::move(format), std::move(passed)};
      }
    }
    if (std::unique_ptr<Format> format = table.match()) {
      if (header.empty()) passed.clear();
      return {std::move(format), std::move(passed)};
    }
    passed.push_back(lines.number());
  }
  if (passed.empty()) return {};
  throw InvalidInput(table.describe_failure());
}

std::vector<std::size_t> locate_columns(std::span<const Column> columns,
                                        std::span<const std::string_view> names) {
  std::vector<std::size_t> positions;
  for (const Column& column : columns) positions.push_back(locate_column(column, names));
  return positions;
}

std::string describe_missing(const Column& column, std::string_view owner,
                             std::span<const std::string_view> names) {
  return std::format("no column {}; {} has {}. Name the right one with {}", excerpt(column.name),
                     owner, list_names(names), column.flag);
}

}  // namespace cardis::importer
