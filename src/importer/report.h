#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "cardis/base/clock.h"

namespace cardis::importer {

/// Counts rows and tells the user about them: bad rows and progress on standard error, the summary
/// on standard output. Thread-safe. Output that cannot be written, as after a hang-up, is dropped.
class Report {
 public:
  explicit Report(std::size_t bad_rows_shown);

  /// Names the input that later lines belong to.
  void start_file(std::string_view name);
  void imported(std::uint64_t rows);
  void bad_row(std::uint64_t line, std::string_view cause);
  void note(std::string_view text);
  /// Redraws the progress line, on a terminal only. `share` is how much of the file has been read.
  void show_progress(std::optional<double> share);
  void summarize(bool interrupted);

  bool has_bad_rows() const;

 private:
  void erase_progress() const;

  const std::size_t bad_rows_shown_;
  const bool on_terminal_;
  const Millis started_;
  mutable std::mutex mutex_;
  std::string file_;
  std::uint64_t imported_ = 0;
  std::uint64_t bad_ = 0;
};

}  // namespace cardis::importer
