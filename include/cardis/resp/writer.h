#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>

#include "cardis/base/buffer.h"
#include "cardis/resp/encoding.h"

namespace cardis::resp {

/// Encodes replies into a buffer. Callers name the RESP3 type; under RESP2 it is written as Redis
/// would write it there.
class Writer {
 public:
  /// 2 or 3.
  int protocol() const { return protocol_; }
  void set_protocol(int protocol) { protocol_ = protocol; }

  void ok() { raw("+OK\r\n"); }
  /// Line breaks in a status or an error become spaces, so users' text cannot forge a reply.
  void status(std::string_view text) { line('+', text); }
  /// `text` starts with its code, as in "ERR syntax error".
  void error(std::string_view text) { line('-', text); }

  template <std::integral Integer>
  void integer(Integer number) {
    header(':', static_cast<std::int64_t>(number));
  }
  void bulk(std::string_view bytes) {
    char* const start = prepare(most_bulk_bytes(bytes));
    buffer_.commit(static_cast<std::size_t>(encode_bulk(start, bytes) - start));
  }
  void null() { raw(protocol_ == 3 ? "_\r\n" : "$-1\r\n"); }
  void null_array() { raw(protocol_ == 3 ? "_\r\n" : "*-1\r\n"); }
  /// An integer under RESP2.
  void boolean(bool value);
  /// The shortest text that reads back as `number`; a bulk string under RESP2.
  void real(double number);
  /// Plain text for display; a bulk string under RESP2.
  void verbatim(std::string_view text);

  // Each is followed by that many replies, or pairs of them for a map.
  void array(std::size_t count) { aggregate('*', count); }
  void set(std::size_t count) { aggregate('~', count); }
  void push(std::size_t count) { aggregate('>', count); }
  void map(std::size_t pairs) { aggregate('%', protocol_ == 3 ? pairs : 2 * pairs); }

  /// Bytes that are RESP already.
  void raw(std::string_view bytes) {
    std::ranges::copy(bytes, prepare(bytes.size()));
    buffer_.commit(bytes.size());
  }

  /// Takes all that another writer holds, and its overflow. A large reply is not copied.
  void append(Writer other);

  /// What has been written and not yet consumed.
  Buffer& buffer() { return buffer_; }
  const Buffer& buffer() const { return buffer_; }

  /// Drops what was written since the buffer had `size` bytes.
  void take_back(std::size_t size) {
    if (!overflowed_) buffer_.truncate(size);
  }

  /// When the buffer would have to grow past `bytes`, its content is dropped instead and
  /// overflowed() turns true for good. Nothing throws, so the running command stays atomic.
  void set_limit(std::size_t bytes) { limit_ = bytes; }
  bool overflowed() const { return overflowed_; }

 private:
  char* prepare(std::size_t count) {
    if (buffer_.room() < count) [[unlikely]] {
      enforce_limit(count);
    }
    return buffer_.prepare(count);
  }
  void header(char marker, std::int64_t number) {
    char* const start = prepare(kLongestHeader);
    buffer_.commit(static_cast<std::size_t>(encode_header(start, marker, number) - start));
  }
  void aggregate(char resp3_marker, std::size_t count) {
    header(protocol_ == 3 ? resp3_marker : '*', static_cast<std::int64_t>(count));
  }
  void line(char marker, std::string_view text);
  void enforce_limit(std::size_t count);

  Buffer buffer_;
  std::size_t limit_ = std::numeric_limits<std::size_t>::max();
  int protocol_ = 2;
  bool overflowed_ = false;
};

}  // namespace cardis::resp
