#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "cardis/base/buffer.h"
#include "cardis/base/bytes.h"
#include "cardis/base/function_ref.h"
#include "rdb/format.h"

namespace cardis::rdb {

/// Appends the format's primitives to a buffer.
class Encoder {
 public:
  /// Takes the next bytes of the output. It may block, or throw to abandon the encoding.
  using Sink = FunctionRef<void(std::string_view)>;
  static constexpr std::size_t kSliceBytes = std::size_t{256} << 10;

  explicit Encoder(Buffer& out) : out_(out) {}
  /// Streams: whenever `out` would pass kSliceBytes, all that it holds goes to `sink`, and long
  /// strings follow in slices without being copied. What is in `out` at the end is the rest of the
  /// output. The sink's callable must outlive the encoder.
  Encoder(Buffer& out, Sink sink) : out_(out), sink_(sink) {}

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

  /// Bytes with no length before them. A string in pieces is its length(), then raw() of each.
  void raw(std::string_view bytes) {
    if (out_.size() + bytes.size() > kSliceBytes && sink_) [[unlikely]] {
      bytes = hand_over(bytes);
    }
    out_.append(bytes);
  }
  void string(std::string_view bytes) {
    length(bytes.size());
    raw(bytes);
  }
  /// Writes a string as LZF, or plainly if that saves too little.
  void compressed_string(std::string_view bytes);

 private:
  void long_length(std::uint64_t value);
  /// Passes on the buffer and the whole slices of `bytes`, and returns the rest of them.
  std::string_view hand_over(std::string_view bytes);
  void begin_compressed(std::size_t packed_size, std::size_t size);
  void run_length_string(std::string_view bytes);

  Buffer& out_;
  std::optional<Sink> sink_;
};

}  // namespace cardis::rdb
