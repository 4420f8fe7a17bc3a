#include "cardis/base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <functional>
#include <random>

namespace cardis {
namespace {

using HashSecret = std::array<std::uint32_t, XXH3_SECRET_DEFAULT_SIZE / sizeof(std::uint32_t)>;

const HashSecret kHashSecret = [] {
  HashSecret secret;
  std::random_device entropy;
  std::ranges::generate(secret, std::ref(entropy));
  return secret;
}();

}  // namespace

std::uint64_t table_hash(std::string_view bytes) {
  return XXH3_64bits_withSecret(bytes.data(), bytes.size(), kHashSecret.data(), sizeof kHashSecret);
}

}  // namespace cardis
