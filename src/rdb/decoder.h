#pragma once

#include <cstdint>
#include <string_view>

#include "cardis/base/buffer.h"
#include "cardis/base/bytes.h"
#include "cardis/types/string/string.h"
#include "rdb/format.h"

namespace cardis::rdb {

/// Reads the format's primitives from bytes that cannot be trusted. Every method throws
/// InvalidInput rather than read past the end, and none allocates for bytes that are not there.
class Decoder {
 public:
  explicit Decoder(std::string_view input) : input_(input) {}

  std::size_t offset() const { return offset_; }
  std::size_t remaining() const { return input_.size() - offset_; }

  std::string_view take(std::uint64_t size) {
    if (size > remaining()) [[unlikely]] {
      fail_truncated();
    }
    const std::string_view bytes(input_.data() + offset_, size);
    offset_ += size;
    return bytes;
  }
  template <class Number>
  Number fixed() {
    return load_le<Number>(take(sizeof(Number)).data());
  }
  std::uint8_t byte() { return fixed<std::uint8_t>(); }

  std::uint64_t length() { return length_from(byte()); }
  /// A length that counts items of at least one byte each, and so is safe to loop over.
  std::size_t count();

  /// The result points into the input, or into `scratch` if the string had to be unpacked.
  std::string_view string(Buffer& scratch);
  /// Reads a string straight into its final home.
  types::String stored_string();
  void skip_string() { locate_string(); }

 private:
  /// A string that has been found but not unpacked.
  struct Located {
    enum class Form { kPlain, kInteger, kLzf };

    void unpack_to(char* out) const;

    Form form;
    std::size_t size;
    std::string_view bytes;
    std::int32_t integer = 0;
  };

  std::uint64_t length_from(std::uint8_t first) {
    return first < kLength14 ? first : long_length_from(first);
  }
  std::uint64_t long_length_from(std::uint8_t first);
  Located locate_string();
  Located locate_compressed();
  [[noreturn]] static void fail_truncated();

  std::string_view input_;
  std::size_t offset_ = 0;
};

}  // namespace cardis::rdb
