#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "cardis/base/buffer.h"
#include "importer/input.h"

namespace cardis::importer {

/// Cuts an input into lines, which end with LF, CRLF or CR. A view that it returns lasts until the
/// next call that reads, and is followed by at least kPadding readable bytes. A line is returned as
/// soon as its end has arrived.
class LineReader {
 public:
  static constexpr std::size_t kMaxRowBytes = 1024 * 1024;
  static constexpr std::size_t kPadding = 64;

  explicit LineReader(Input& input) : input_(input) {}

  /// Starts a row at the next line that is not blank, and returns that line without any byte-order
  /// mark. Throws InvalidInput if it is longer than kMaxRowBytes, or is the start of gzip data.
  std::optional<std::string_view> next();
  /// What next() last returned, which extend() may have moved.
  std::string_view first_line() const {
    return buffer_.view().substr(text_start_, first_line_.end - text_start_);
  }
  /// Makes next() return the row's first line again.
  void repeat();
  /// The line on which the row starts, counted from 1.
  std::uint64_t number() const { return row_number_; }

  /// Adds one more line to the row, and returns it with the line end before it. Returns nothing at
  /// the end of the input, or if the row would pass kMaxRowBytes.
  std::optional<std::string_view> extend();
  /// Gives back the lines that extend() took.
  void retract();

 private:
  /// Offsets from the start of the row. `next` is one too low if the LF of a CRLF is at it.
  struct Line {
    std::size_t end = 0;
    std::size_t next = 0;
    bool ends_with_cr = false;
  };

  std::size_t start_of_next_line();
  std::optional<Line> find_line(std::size_t start);
  void fill();

  Input& input_;
  Buffer buffer_;  // starts with the current row
  bool input_ended_ = false;
  std::size_t text_start_ = 0;
  Line first_line_;
  Line last_line_;
  std::uint64_t row_number_ = 0;
  std::uint64_t lines_read_ = 0;
};

}  // namespace cardis::importer
