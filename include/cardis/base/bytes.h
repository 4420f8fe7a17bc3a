#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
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

/// The first and last few bytes of a string that is not empty. With its size, they tell all of one
/// that is no longer than this structure.
struct Ends {
  Ends() = default;
  explicit Ends(std::string_view bytes) {
    const char* const end = bytes.data() + bytes.size();
    if (bytes.size() >= 8) {
      head = load_le<std::uint64_t>(bytes.data());
      tail = load_le<std::uint64_t>(end - 8);
    } else if (bytes.size() >= 4) {
      head = load_le<std::uint32_t>(bytes.data());
      tail = load_le<std::uint32_t>(end - 4);
    } else {
      head = load_le<std::uint8_t>(bytes.data()) | load_le<std::uint8_t>(end - 1) << 8;
      tail = load_le<std::uint8_t>(bytes.data() + bytes.size() / 2);
    }
  }

  std::uint64_t head = 0;
  std::uint64_t tail = 0;
};

/// As a == b, but without a call for the short strings that keys and names usually are. It also
/// reads only the bytes themselves, where a vector load would wait for the next cache line.
inline bool equal_bytes(std::string_view a, std::string_view b) {
  const std::size_t size = a.size();
  if (size != b.size()) return false;
  const auto same = [&]<class Word>(Word, std::size_t at) {
    return load_le<Word>(a.data() + at) == load_le<Word>(b.data() + at);
  };
  if (size > 32) return a == b;
  if (size >= 8) {
    for (std::size_t at = 0; at + 8 < size; at += 8) {
      if (!same(std::uint64_t{}, at)) return false;
    }
    return same(std::uint64_t{}, size - 8);
  }
  if (size >= 4) return same(std::uint32_t{}, 0) && same(std::uint32_t{}, size - 4);
  return size == 0 || (a[0] == b[0] && a[size / 2] == b[size / 2] && a[size - 1] == b[size - 1]);
}

}  // namespace cardis
