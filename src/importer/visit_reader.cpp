#include "importer/visit_reader.h"

#include <format>

#include "cardis/base/error.h"

namespace cardis::importer {

VisitReader::VisitReader(const std::string& path, const Options& options, RowMapper& mapper,
                         Report& report)
    : mapper_(mapper), report_(report), input_(path), lines_(input_), times_(options.date_order) {
  Layout layout = detect_layout(lines_, mapper.columns(), options.header);
  for (const std::uint64_t line : layout.unreadable_lines) {
    report.bad_row(line, "not in the format of the rows below it");
  }
  format_ = std::move(layout.format);
  row_.values.resize(mapper.columns().size());
}

bool VisitReader::fill(Batch& batch) {
  while (const std::optional<std::string_view> line = lines_.next()) {
    const Reading reading = format_->read(*line, row_);
    if (reading == Reading::kNoData) continue;
    found_rows_ = true;
    if (reading == Reading::kBadRow || !map_row(batch))
      report_.bad_row(lines_.number(), row_.fault);
    if (batch.full()) return true;
  }
  if (!found_rows_) report_.note("it has no rows");
  return false;
}

bool VisitReader::map_row(Batch& batch) {
  try {
    return mapper_.map(row_, lines_.number(), times_, batch);
  } catch (const InvalidInput& doubt) {
    throw InvalidInput(std::format("line {}: {}", lines_.number(), doubt.what()));
  }
}

}  // namespace cardis::importer
