#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "cardis/base/bytes.h"

/// How an id chooses a register and a value for it.
namespace cardis::types::hll {

/// A sketch of precision p has 2^p registers. Redis's sketches have precision 14.
inline constexpr int kMinPrecision = 10;
inline constexpr int kRedisPrecision = 14;
inline constexpr int kMaxPrecision = 18;

namespace detail {

/// The 1 to 7 bytes after the last whole word, as a number. Overlapping loads stand in for a loop.
inline std::uint64_t trailing_bytes(std::string_view bytes) {
  const char* data = bytes.data();
  const std::size_t size = bytes.size();
  if (size >= 8) return load_le<std::uint64_t>(data + size - 8) >> (64 - 8 * (size % 8));
  if (size >= 4) {
    const std::uint64_t last = load_le<std::uint32_t>(data + size - 4);
    return load_le<std::uint32_t>(data) | last << (8 * (size - 4));
  }
  const auto byte_at = [&](std::size_t i) {
    return std::uint64_t{load_le<std::uint8_t>(data + i)} << (8 * i);
  };
  return byte_at(0) | byte_at(size / 2) | byte_at(size - 1);
}

}  // namespace detail

/// MurmurHash64A with Redis's seed. Stored sketches depend on it: under any other hash, an id that
/// a restored sketch has seen would be counted again.
inline std::uint64_t hash(std::string_view id) {
  constexpr std::uint64_t kSeed = 0xadc83b19;
  constexpr std::uint64_t kMultiplier = 0xc6a4a7935bd1e995;
  const auto mix = [](std::uint64_t x) { return x ^ (x >> 47); };

  std::uint64_t state = kSeed ^ (id.size() * kMultiplier);
  for (std::size_t at = 0; at + 8 <= id.size(); at += 8) {
    const std::uint64_t word = mix(load_le<std::uint64_t>(id.data() + at) * kMultiplier);
    state = (state ^ (word * kMultiplier)) * kMultiplier;
  }
  if (id.size() % 8 != 0) state = (state ^ detail::trailing_bytes(id)) * kMultiplier;
  return mix(mix(state) * kMultiplier);
}

/// A register, and the value that it must at least have.
struct Slot {
  std::uint32_t index;
  std::uint8_t rank;
};

constexpr int max_rank(int precision) { return 65 - precision; }

/// The index is the hash's low bits. The rank is one more than the trailing zeros of the rest.
constexpr Slot slot_of(std::uint64_t id_hash, int precision = kRedisPrecision) {
  const std::uint64_t rest = id_hash >> precision | std::uint64_t{1} << (64 - precision);
  return {static_cast<std::uint32_t>(id_hash & ((1U << precision) - 1)),
          static_cast<std::uint8_t>(std::countr_zero(rest) + 1)};
}

}  // namespace cardis::types::hll
