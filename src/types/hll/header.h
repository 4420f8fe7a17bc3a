#pragma once

#include <cstdint>
#include <string_view>

#include "cardis/base/bytes.h"
#include "cardis/types/hll/sketch.h"

// A sketch begins with 16 bytes:
//
//   0-3   "HYLL"
//   4     the encoding: 0 dense, 1 sparse
//   5-7   unused, and preserved
//   8-15  the last count, little-endian. The top bit says that it is stale; the other bits then
//         keep their old value.

namespace cardis::types::hll {

inline constexpr std::size_t kEncodingOffset = 4;
inline constexpr std::size_t kCountOffset = 8;
inline constexpr std::uint64_t kStaleBit = std::uint64_t{1} << 63;

/// The tags of the annexes that sketches keep in their String.
inline constexpr std::uint8_t kSkipIndexAnnex = 1;
inline constexpr std::uint8_t kHistogramAnnex = 2;

inline const std::uint8_t* bytes_of(std::string_view sketch) {
  return reinterpret_cast<const std::uint8_t*>(sketch.data());
}

/// The caller keeps the annex true.
inline std::uint8_t* writable_bytes_of(String& sketch) {
  return reinterpret_cast<std::uint8_t*>(sketch.data_keeping_annex());
}

inline void mark_stale(String& sketch) { writable_bytes_of(sketch)[kHeaderSize - 1] |= 0x80; }

/// A sketch that is only read until its first change.
class LazyEdit {
 public:
  LazyEdit(const String& sketch, FunctionRef<String&()> edit) : sketch_(&sketch), edit_(edit) {}

  const String& read() const { return *sketch_; }
  String& write() {
    if (writable_ == nullptr) sketch_ = writable_ = &edit_();
    return *writable_;
  }
  bool written() const { return writable_ != nullptr; }

 private:
  const String* sketch_;
  String* writable_ = nullptr;
  FunctionRef<String&()> edit_;
};

}  // namespace cardis::types::hll
