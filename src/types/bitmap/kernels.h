#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

/// Loops over whole bytes, on the widest vectors that the CPU has.
namespace cardis::types::bitmap {

enum class Gate { kAnd, kOr, kXor, kAndNot, kNotFirst };

std::uint64_t count_ones(std::string_view bytes);
/// How many bytes at the start equal `byte`.
std::size_t leading_run(std::string_view bytes, std::uint8_t byte);
/// Sets out[i] = gate(a[i], b[i]); kAndNot is a & ~b. `out` may be `a` or `b`.
void apply(Gate gate, const char* a, const char* b, char* out, std::size_t size);

}  // namespace cardis::types::bitmap
