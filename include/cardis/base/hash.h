#pragma once

#include <cstdint>
#include <string_view>

namespace cardis {

/// The hash for in-memory tables. It is keyed with a secret drawn at start-up, so that clients
/// cannot aim for collisions; never store it.
std::uint64_t table_hash(std::string_view bytes);

}  // namespace cardis
