#include "importer/format.h"

#include <algorithm>
#include <format>
#include <utility>

#include "cardis/base/error.h"
#include "importer/access_log.h"
#include "importer/header_search.h"
#include "importer/json_lines.h"
#include "importer/text.h"

namespace cardis::importer {
namespace {

constexpr std::size_t kMaxLinesAboveData = 100;

std::size_t locate_column(const Column& column, std::span<const std::string_view> names) {
  const bool spelt_alike = std::ranges::contains(names, column.name);
  const auto fits = [&](std::string_view name) {
    return spelt_alike ? name == column.name : similar_names(name, column.name);
  };
  const auto found = std::ranges::find_if(names, fits);
  if (std::count_if(found, names.end(), fits) > 1) {
    throw InvalidInput(std::format("more than one column is called {} ({}); rename one",
                                   excerpt(column.name), flag_of(column.role)));
  }
  return static_cast<std::size_t>(found - names.begin());
}

void refuse_foreign_content(std::string_view first_line) {
  if (first_line.contains('\0')) {
    throw InvalidInput("this is not UTF-8 text or gzip; unpack it, or save it as CSV UTF-8");
  }
  if (first_line.starts_with('[')) {
    const std::string_view rest = trim(first_line.substr(1));
    if (rest.empty() || rest.starts_with('{')) {
      throw InvalidInput("this is one JSON array, not JSON Lines; pipe it through jq -c '.[]'");
    }
  }
}

std::unique_ptr<Format> match_log(LineReader& lines, std::span<const Column> columns,
                                  const Options& options) {
  std::unique_ptr<Format> format = match_json_lines(lines.first_line(), columns);
  if (!format) format = match_access_log(lines.first_line(), columns, options.client);
  if (format) lines.repeat();
  return format;
}

}  // namespace

std::string_view flag_of(Role role) {
  static constexpr std::string_view kFlags[] = {"--id", "--key", "--time"};
  return kFlags[std::to_underlying(role)];
}

Layout detect_layout(LineReader& lines, std::span<const Column> columns, const Options& options) {
  const bool headerless = !options.table.header.empty();
  HeaderSearch table(lines, columns, options.table);
  std::vector<std::pair<std::uint64_t, std::string>> passed;
  while (passed.size() < kMaxLinesAboveData && lines.next()) {
    if (passed.empty() && !headerless) refuse_foreign_content(trim(lines.first_line()));
    Layout layout{headerless ? nullptr : match_log(lines, columns, options)};
    if (!layout.format) layout.format = table.match();
    if (!layout.format) {
      passed.emplace_back(lines.number(), lines.first_line());
      continue;
    }
    for (const auto& [number, line] : passed) {
      if (headerless || layout.format->was_meant_as_row(line)) {
        layout.unreadable_lines.push_back(number);
      }
    }
    return layout;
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
                     owner, list_names(names), flag_of(column.role));
}

}  // namespace cardis::importer
