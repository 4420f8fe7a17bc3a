#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

/// Loops over whole bytes, on the widest vectors that the CPU has.
namespace cardis::types::bitmap {

using Sources = std::span<const char* const>;
/// kAndNot is left & ~right.
enum class Gate { kAnd, kOr, kXor, kAndNot };

std::uint64_t count_ones(std::string_view bytes);
/// How many bytes at the start equal `byte`.
std::size_t leading_run(std::string_view bytes, std::uint8_t byte);
/// Passes one or more sources through the gate, from left to right. `out` may be one of them.
void fold(Gate gate, Sources sources, char* out, std::size_t size);

}  // namespace cardis::types::bitmap
