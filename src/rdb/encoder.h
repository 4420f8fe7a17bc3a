#pragma once

#include <cstdint>
#include <string_view>

#include "cardis/base/buffer.h"
#include "cardis/base/bytes.h"
#include "rdb/format.h"

namespace cardis::rdb {

/// Appends the format's primitives to a buffer.
class Encoder {
 public:
  explicit Encoder(Buffer& out) : out_(out) {}

  template <class Number>
  void fixed(Number value) {
    store_le(out_.prepare(sizeof value), value);
    out_.commit(sizeof value);
  }
  void mark(Opcode opcode) { out_.push_back(static_cast<char>(opcode)); }
  void mark(Type type) { out_.push_back(static_cast<char>(type)); }

  void length(std::uint64_t value) {
    if (value < kLength14) {
      out_.push_back(static_cast<char>(value));
    } else {
      long_length(value);
    }
  }

  void string(std::string_view bytes) {
    length(bytes.size());
    out_.append(bytes);
  }
  /// Writes a string through LZF, or plainly if that saves too little.
  void compressed_string(std::string_view bytes);

 private:
  void long_length(std::uint64_t value);

  Buffer& out_;
};

}  // namespace cardis::rdb
