#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "cardis/types/string/string.h"

/// Strings seen as bits. Bit 0 is the highest bit of the first byte, and bits past the end are 0.
namespace cardis::types::bitmap {

/// The bits from `first` to `last` inclusive.
struct Range {
  std::uint64_t first;
  std::uint64_t last;
};

enum class Operation {
  kAnd,
  kOr,
  kXor,
  kNot,             ///< of the only source
  kOnlyFirst,       ///< in the first source and none of the others
  kOnlyOthers,      ///< in any of the others but not the first
  kFirstAndOthers,  ///< in the first and any of the others
  kExactlyOne,
};

constexpr unsigned mask_of(std::uint64_t offset) { return 0x80U >> offset % 8; }

inline bool get(std::string_view bytes, std::uint64_t offset) {
  return offset / 8 < bytes.size() && (bytes[offset / 8] & mask_of(offset)) != 0;
}

/// Grows the string to hold the bit, whatever its value.
inline void set(String& string, std::uint64_t offset, bool value) {
  if (offset / 8 >= string.size()) string.resize(offset / 8 + 1);
  char& byte = string.mutable_data()[offset / 8];
  byte = static_cast<char>(value ? byte | mask_of(offset) : byte & ~mask_of(offset));
}

/// For these two, the range must lie within `bytes`.
std::uint64_t count(std::string_view bytes, Range range);
std::optional<std::uint64_t> find(std::string_view bytes, Range range, bool value);

/// The result is as long as the longest of the one or more sources.
String combine(Operation operation, std::span<const std::string_view> sources);

}  // namespace cardis::types::bitmap
