#include "importer/report.h"

#include <unistd.h>

#include <iostream>
#include <print>

namespace cardis::importer {
namespace {

/// As in "1,234,567 rows".
std::string count_rows(std::uint64_t count) {
  std::string text = std::to_string(count);
  for (std::size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, ",");
  return text + (count == 1 ? " row" : " rows");
}

}  // namespace

Report::Report(std::size_t bad_rows_shown)
    : bad_rows_shown_(bad_rows_shown),
      on_terminal_(::isatty(STDERR_FILENO) != 0),
      started_(system_clock().now()) {}

void Report::start_file(std::string_view name) {
  const std::lock_guard lock(mutex_);
  file_ = name;
}

void Report::imported(std::uint64_t rows) {
  const std::lock_guard lock(mutex_);
  imported_ += rows;
}

void Report::bad_row(std::uint64_t line, std::string_view cause) {
  const std::lock_guard lock(mutex_);
  if (++bad_ > bad_rows_shown_) return;
  erase_progress();
  std::print(std::cerr, "{}:{}: {}\n", file_, line, cause);
}

void Report::note(std::string_view text) {
  const std::lock_guard lock(mutex_);
  erase_progress();
  std::print(std::cerr, "{}: {}\n", file_, text);
}

void Report::show_progress(std::optional<double> share) {
  if (!on_terminal_) return;
  const std::lock_guard lock(mutex_);
  erase_progress();
  std::print(std::cerr, "{} imported", count_rows(imported_));
  if (share) std::print(std::cerr, ", {:.0f}% of this file read", *share * 100);
}

void Report::summarize(bool interrupted) {
  const std::lock_guard lock(mutex_);
  erase_progress();
  const double seconds = static_cast<double>(system_clock().now() - started_) / 1000;
  std::print(std::cout, "Imported {} in {:.1f} s.", count_rows(imported_), seconds);
  if (bad_ > 0) std::print(std::cout, " Left out {} as bad.", count_rows(bad_));
  if (bad_ > bad_rows_shown_) std::print(std::cout, " Pass --show-bad {} to list them all.", bad_);
  std::println(std::cout, "{}", interrupted ? " Interrupted before the end of the input." : "");
  std::cout.flush();
}

bool Report::has_bad_rows() const {
  const std::lock_guard lock(mutex_);
  return bad_ > 0;
}

void Report::erase_progress() const {
  if (on_terminal_) std::print(std::cerr, "\r\x1b[K");
}

}  // namespace cardis::importer
