#pragma once

#include <cstddef>
#include <span>

#include "cardis/types/uv/bucket.h"

// Hashes are spread evenly, so a hash's value says where it lies among sorted ones: within a cache
// line or two of the guess, where a binary search would visit seven.
namespace cardis::types::uv {

inline std::size_t guess_position(std::span<const Id> hashes, Id hash) {
  return (hash >> 32) * hashes.size() >> 32;
}

/// The number of hashes below `hash`.
inline std::size_t position_of(std::span<const Id> hashes, Id hash) {
  std::size_t position = guess_position(hashes, hash);
  while (position > 0 && hashes[position - 1] >= hash) --position;
  while (position < hashes.size() && hashes[position] < hash) ++position;
  return position;
}

}  // namespace cardis::types::uv
