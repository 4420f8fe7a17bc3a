#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "cardis/base/hash.h"

namespace cardis::store {

constexpr int kStripeBits = 11;
constexpr std::size_t kStripeCount = std::size_t{1} << kStripeBits;
/// The bits that a position may have. Over all stripes, they tell a billion keys apart.
constexpr std::uint32_t kPositionMask = ~std::uint32_t{0} << 13;

/// A key's name and its place. A name has the same stripe in every database.
struct Key {
  Key() = default;
  Key(std::string_view key_name, std::uint32_t key_stripe, std::uint32_t key_position)
      : name(key_name), stripe(key_stripe), position(key_position) {}
  explicit Key(std::string_view key_name) : name(key_name) {
    const std::uint64_t hash = table_hash(name);
    stripe = static_cast<std::uint32_t>(hash >> (64 - kStripeBits));
    position = static_cast<std::uint32_t>(hash) & kPositionMask;
  }

  std::string_view name;
  std::uint32_t stripe = 0;
  /// Its place in the stripe's hash space.
  std::uint32_t position = 0;
};

}  // namespace cardis::store
