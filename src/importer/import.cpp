#include "cardis/importer/import.h"

#include <exception>
#include <stdexcept>

#include "importer/report.h"
#include "importer/row_mapper.h"
#include "importer/uploader.h"
#include "importer/visit_reader.h"

namespace cardis::importer {
namespace {

class Import {
 public:
  explicit Import(const Options& options)
      : options_(options),
        mapper_(options),
        report_(options.bad_rows_shown),
        uploader_(options, report_) {}

  bool run() {
    try {
      for (const std::string& path : options_.files) import_file(path);
    } catch (...) {
      report_.summarize();
      throw;
    }
    report_.summarize();
    return !report_.has_bad_rows();
  }

 private:
  /// A file that fails part of the way through still has its earlier rows sent.
  void import_file(const std::string& path) {
    const std::string name = path == "-" ? "standard input" : path;
    report_.start_file(name);
    std::optional<VisitReader> reader;
    std::optional<std::string> failure;
    for (bool more = true; more && !failure;) {
      try {
        if (!reader) reader.emplace(path, options_, mapper_, report_);
        more = reader->fill(batch_);
        report_.show_progress(reader->progress());
      } catch (const std::runtime_error& error) {
        failure = name + ": " + error.what();
      }
      uploader_.send(batch_);
    }
    uploader_.wait();
    if (failure) throw std::runtime_error(*failure);
  }

  const Options& options_;
  RowMapper mapper_;
  Report report_;
  Uploader uploader_;
  Batch batch_;
};

}  // namespace

bool run_import(const Options& options) { return Import(options).run(); }

}  // namespace cardis::importer
