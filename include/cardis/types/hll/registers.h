#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cardis/base/bytes.h"
#include "cardis/types/hll/estimator.h"

/// Arrays of registers, whose values are 0 to 63. They come in two forms: a byte each, or packed at
/// six bits each from the low bits up, as in Redis's dense sketches. The bulk operations run on the
/// widest vectors that the CPU has. They take any multiple of 1024 registers, at any alignment.
namespace cardis::types::hll {

constexpr std::size_t packed_size(std::size_t registers) { return registers / 4 * 3; }

namespace detail {

// Of the four registers in three bytes, two lie within the first pair of bytes and two within the
// second, so that no access passes the end of the array.
constexpr std::size_t packed_offset(std::size_t index) { return index / 4 * 3 + (index / 2) % 2; }
constexpr std::size_t packed_shift(std::size_t index) {
  return index * 6 - packed_offset(index) * 8;
}

}  // namespace detail

inline std::uint8_t get_packed(const std::uint8_t* packed, std::size_t index) {
  const auto pair = load_le<std::uint16_t>(packed + detail::packed_offset(index));
  return (pair >> detail::packed_shift(index)) & 63;
}

inline void set_packed(std::uint8_t* packed, std::size_t index, std::uint8_t value) {
  std::uint8_t* pair = packed + detail::packed_offset(index);
  const std::size_t shift = detail::packed_shift(index);
  const unsigned others = load_le<std::uint16_t>(pair) & ~(63U << shift);
  store_le(pair, static_cast<std::uint16_t>(others | unsigned{value} << shift));
}

/// Raises each register to the highest of its counterparts in `sources`, each of which has
/// packed_size(registers.size()) bytes. One call with many sources is faster than many calls.
void merge_packed(std::span<std::uint8_t> registers, std::span<const std::uint8_t* const> sources);
inline void merge_packed(std::span<std::uint8_t> registers, const std::uint8_t* source) {
  merge_packed(registers, {&source, 1});
}

/// The same for registers that are packed themselves. `packed` must not be among the sources.
void merge_in_place(std::span<std::uint8_t> packed, std::span<const std::uint8_t* const> sources);

/// Raises each register to its counterpart in `source`, which is as long.
void merge_bytes(std::span<std::uint8_t> registers, const std::uint8_t* source);

Histogram histogram_of(std::span<const std::uint8_t> registers);
/// The estimate() from a power of two of registers, without the cost of a whole histogram.
std::uint64_t count_of(std::span<const std::uint8_t> registers);

/// Writes packed_size(registers.size()) bytes.
void pack(std::span<const std::uint8_t> registers, std::uint8_t* packed);

/// The instruction sets that this CPU can run the above on, best first: "avx3" (AVX-512), "avx2"...
std::vector<std::string> simd_targets();
std::string simd_target();
/// Chooses one of simd_targets(), in any letter case, or throws InvalidInput.
void use_simd_target(std::string_view name);

}  // namespace cardis::types::hll
