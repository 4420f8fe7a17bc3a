#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string_view>

/// The two shapes that RESP is made of. Each writes at `out` and returns the new end.
namespace cardis::resp {

/// A marker, a signed 64-bit number and CRLF.
constexpr std::size_t kLongestHeader = 1 + 20 + 2;

inline char* encode_crlf(char* out) { return std::copy_n("\r\n", 2, out); }

inline char* encode_header(char* out, char marker, std::int64_t number) {
  *out++ = marker;
  if (number >= 0 && number <= 9) {
    *out++ = static_cast<char>('0' + number);
  } else {
    out = std::to_chars(out, out + 20, number).ptr;
  }
  return encode_crlf(out);
}

constexpr std::size_t most_bulk_bytes(std::string_view bytes) {
  return kLongestHeader + bytes.size() + 2;
}

inline char* encode_bulk(char* out, std::string_view bytes) {
  out = encode_header(out, '$', static_cast<std::int64_t>(bytes.size()));
  return encode_crlf(std::ranges::copy(bytes, out).out);
}

}  // namespace cardis::resp
