#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string_view>

/// The entry point that each fuzzer defines. It returns 0.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace cardis::fuzz {

inline std::string_view as_text(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

/// Turns a broken property into a finding, in every build type.
inline void require(bool holds, const char* property) {
  if (holds) return;
  std::cerr << "Broken property: " << property << '\n';
  std::abort();
}

}  // namespace cardis::fuzz
