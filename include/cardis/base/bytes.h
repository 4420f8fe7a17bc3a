#pragma once

#include <bit>
#include <cstring>
#include <type_traits>

namespace cardis {

static_assert(std::endian::native == std::endian::little, "Cardis needs a little-endian CPU");

/// Reads a little-endian number at any alignment.
template <class Number>
  requires std::is_arithmetic_v<Number>
Number load_le(const void* source) {
  Number value;
  std::memcpy(&value, source, sizeof value);
  return value;
}

/// Writes a little-endian number at any alignment.
template <class Number>
  requires std::is_arithmetic_v<Number>
void store_le(void* destination, Number value) {
  std::memcpy(destination, &value, sizeof value);
}

}  // namespace cardis
