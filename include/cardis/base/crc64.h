#pragma once

#include <cstdint>
#include <string_view>

namespace cardis {

/// The CRC-64 of Redis's snapshots (Jones polynomial, reflected, starting from zero). To checksum
/// a stream in pieces, pass each result as the next call's `previous`.
std::uint64_t crc64(std::string_view bytes, std::uint64_t previous = 0);

}  // namespace cardis
