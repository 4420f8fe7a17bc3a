#include "cardis/importer/import.h"

#include <chrono>
#include <format>
#include <optional>
#include <stdexcept>

#include "importer/interruption.h"
#include "importer/report.h"
#include "importer/row_mapper.h"
#include "importer/source.h"
#include "importer/uploader.h"
#include "importer/visit_reader.h"

namespace cardis::importer {
namespace {

using std::chrono::steady_clock;

/// How long rows wait for a batch to fill. A file fills one sooner.
constexpr std::chrono::milliseconds kLongestWait(250);

class Import {
 public:
  explicit Import(const Options& options)
      : options_(options),
        mapper_(options),
        report_(options.bad_rows_shown),
        uploader_(options, report_) {}

  Outcome run() {
    catch_interruptions();
    try {
      for (const std::string& path : options_.files) import_file(path);
    } catch (const Interrupted&) {
      report_.summarize(/*interrupted=*/true);
      return {.had_bad_rows = report_.has_bad_rows(), .signal = interruption()};
    } catch (...) {
      report_.summarize(/*interrupted=*/false);
      throw;
    }
    report_.summarize(/*interrupted=*/false);
    return {.had_bad_rows = report_.has_bad_rows()};
  }

 private:
  /// However the reading ends, the rows before that point are sent.
  void import_file(const std::string& path) {
    const std::string name = path == "-" ? "standard input" : path;
    report_.start_file(name);
    try {
      source_.emplace(path, [this] { send_if_due(); });
      read_visits(*source_, options_, mapper_, report_, batch_, [this] { send(); });
    } catch (const std::runtime_error& error) {
      finish();
      throw std::runtime_error(std::format("{}: {}", name, error.what()));
    } catch (const Interrupted&) {
      finish();
      throw;
    }
    finish();
  }

  void send_if_due() {
    if (steady_clock::now() - last_sent_ >= kLongestWait) send();
  }

  void send() {
    uploader_.send(batch_);
    last_sent_ = steady_clock::now();
    report_.show_progress(source_.and_then(&Source::progress));
  }

  void finish() {
    send();
    uploader_.wait();
  }

  const Options& options_;
  RowMapper mapper_;
  Report report_;
  Uploader uploader_;
  Batch batch_;
  std::optional<Source> source_;
  steady_clock::time_point last_sent_ = steady_clock::now();
};

}  // namespace

Outcome run_import(const Options& options) { return Import(options).run(); }

}  // namespace cardis::importer
