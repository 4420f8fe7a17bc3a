#include "cardis/resp/writer.h"

#include <array>

namespace cardis::resp {

void Writer::boolean(bool value) {
  if (protocol_ == 3) {
    raw(value ? "#t\r\n" : "#f\r\n");
  } else {
    integer(value);
  }
}

void Writer::real(double number) {
  std::array<char, 32> digits{};
  const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr;
  const std::string_view text(digits.data(), end);
  if (protocol_ == 3) {
    line(',', text);
  } else {
    bulk(text);
  }
}

void Writer::verbatim(std::string_view text) {
  if (protocol_ != 3) return bulk(text);
  constexpr std::string_view kFormat = "txt:";
  header('=', std::ssize(kFormat) + std::ssize(text));
  raw(kFormat);
  raw(text);
  raw("\r\n");
}

void Writer::append(Writer other) {
  overflowed_ = overflowed_ || other.overflowed_;
  if (buffer_.empty()) {
    buffer_.swap(other.buffer_);
  } else {
    raw(other.buffer_.view());
  }
}

void Writer::line(char marker, std::string_view text) {
  const std::size_t size = 1 + text.size() + 2;
  char* out = prepare(size);
  *out++ = marker;
  const auto is_line_break = [](char c) { return c == '\r' || c == '\n'; };
  encode_crlf(std::replace_copy_if(text.begin(), text.end(), out, is_line_break, ' '));
  buffer_.commit(size);
}

void Writer::enforce_limit(std::size_t count) {
  if (buffer_.size() + count > limit_) overflowed_ = true;
  if (overflowed_) buffer_.clear();
}

}  // namespace cardis::resp
