#include "importer/visit_reader.h"

#include <format>

#include "cardis/base/error.h"
#include "importer/ambiguous_row.h"
#include "importer/format.h"
#include "importer/input.h"
#include "importer/line_reader.h"
#include "importer/time_reader.h"

namespace cardis::importer {

void read_visits(Source& source, const Options& options, RowMapper& mapper, Report& report,
                 Batch& batch, FunctionRef<void()> send) {
  Input input(source);
  LineReader lines(input);
  const Layout layout = detect_layout(lines, mapper.columns(), options);
  for (const std::uint64_t line : layout.unreadable_lines) {
    report.bad_row(line, "not in the format of the rows below it, or above their header");
  }

  TimeReader times(options.date_order);
  Row row{.values = std::vector<std::string_view>(mapper.columns().size())};
  bool found_rows = false;
  try {
    while (const std::optional<std::string_view> line = lines.next()) {
      const Reading reading = layout.format->read(*line, row);
      if (reading == Reading::kNoData) continue;
      found_rows = true;
      if (reading == Reading::kBadRow || !mapper.map(row, lines.number(), times, batch)) {
        report.bad_row(lines.number(), row.fault);
      }
      if (batch.full()) send();
    }
  } catch (const AmbiguousRow& doubt) {
    throw InvalidInput(std::format("line {}: {}", lines.number(), doubt.what()));
  }
  if (!found_rows) report.note("it has no rows");
}

}  // namespace cardis::importer
