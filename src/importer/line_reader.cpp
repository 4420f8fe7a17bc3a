#include "importer/line_reader.h"

#include <algorithm>
#include <format>

#include "cardis/base/error.h"
#include "importer/text.h"

namespace cardis::importer {
namespace {

constexpr std::size_t kReadBytes = 256 * 1024;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// The offset of the first CR or LF, or the size of `text`. Searching a stretch at a time keeps the
/// cost linear in files that have only one of the two.
std::size_t find_line_end(std::string_view text) {
  constexpr std::size_t kStretch = 512;
  for (std::size_t start = 0; start < text.size(); start += kStretch) {
    const std::string_view stretch = text.substr(start, kStretch);
    const std::size_t line_feed = stretch.find('\n');
    const std::size_t end = std::min(line_feed, stretch.substr(0, line_feed).find('\r'));
    if (end != std::string_view::npos) return start + end;
  }
  return text.size();
}

/// On any line, since files are often joined with cat. A log has zeros where it was truncated or
/// torn under its writer.
std::size_t count_filler(std::string_view line) {
  if (line.starts_with(kByteOrderMark)) return kByteOrderMark.size();
  return line.starts_with('\0') ? std::min(line.find_first_not_of('\0'), line.size()) : 0;
}

}  // namespace

std::optional<std::string_view> LineReader::next() {
  while (true) {
    buffer_.consume(start_of_next_line());
    last_line_ = {};
    const std::optional<Line> found = find_line(0);
    if (!found) {
      if (buffer_.empty()) return std::nullopt;
      throw InvalidInput(std::format("line {} is longer than 1 MiB", lines_read_ + 1));
    }
    first_line_ = last_line_ = *found;
    row_number_ = ++lines_read_;
    std::string_view line(buffer_.data(), found->end);
    text_start_ = count_filler(line);
    line.remove_prefix(text_start_);
    if (line.starts_with(kGzipMagic)) {
      throw InvalidInput(std::format(
          "gzip data follows the text, at line {}; name each file instead of joining them",
          row_number_));
    }
    if (!trim(line).empty()) return line;
  }
}

void LineReader::repeat() {
  last_line_ = {};
  lines_read_ = row_number_ - 1;
}

std::optional<std::string_view> LineReader::extend() {
  const std::optional<Line> found = find_line(start_of_next_line());
  if (!found) return std::nullopt;
  const std::size_t start = std::exchange(last_line_, *found).end;
  ++lines_read_;
  return buffer_.view().substr(start, found->end - start);
}

void LineReader::retract() {
  last_line_ = first_line_;
  lines_read_ = row_number_;
}

std::size_t LineReader::start_of_next_line() {
  const std::size_t start = last_line_.next;
  if (!last_line_.ends_with_cr) return start;
  if (start == buffer_.size() && !input_ended_) fill();
  return buffer_.view().substr(start).starts_with('\n') ? start + 1 : start;
}

std::optional<LineReader::Line> LineReader::find_line(std::size_t start) {
  while (true) {
    const std::string_view text = buffer_.view();
    const std::size_t end = start + find_line_end(text.substr(start));
    if (end > kMaxRowBytes) return std::nullopt;
    if (end < text.size()) return Line{end, end + 1, text[end] == '\r'};
    if (input_ended_) {
      if (start == text.size()) return std::nullopt;
      return Line{end, text.size()};
    }
    fill();
  }
}

void LineReader::fill() {
  const std::size_t count = input_.read({buffer_.prepare(kReadBytes + kPadding), kReadBytes});
  buffer_.commit(count);
  input_ended_ = count == 0;
}

}  // namespace cardis::importer
