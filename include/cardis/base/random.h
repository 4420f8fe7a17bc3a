#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace cardis {

/// A uniform number in [0, bound), from a per-thread generator. Not for secrets.
std::uint64_t random_below(std::uint64_t bound);

/// `length` random hexadecimal digits from the system's entropy, for run and replication ids.
std::string random_hex(std::size_t length);

}  // namespace cardis
