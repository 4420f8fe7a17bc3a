#pragma once

#include <optional>
#include <string>

#include "cardis/importer/options.h"
#include "importer/batch.h"
#include "importer/format.h"
#include "importer/input.h"
#include "importer/line_reader.h"
#include "importer/report.h"
#include "importer/row_mapper.h"
#include "importer/time_reader.h"

namespace cardis::importer {

/// Reads the visits of one file, and tells the report about its bad rows.
class VisitReader {
 public:
  /// Opens the file and finds its first row. Throws if it cannot.
  VisitReader(const std::string& path, const Options& options, RowMapper& mapper, Report& report);

  /// Reads until `batch` is full or the file ends, and returns false in the latter case. Throws if
  /// the rest of the file cannot be read.
  bool fill(Batch& batch);
  std::optional<double> progress() const { return input_.progress(); }

 private:
  bool map_row(Batch& batch);

  RowMapper& mapper_;
  Report& report_;
  Input input_;
  LineReader lines_;
  TimeReader times_;
  std::unique_ptr<Format> format_;
  Row row_;
  bool found_rows_ = false;
};

}  // namespace cardis::importer
