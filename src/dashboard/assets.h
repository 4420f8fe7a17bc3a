#pragma once

#include <span>
#include <string_view>

namespace cardis::dashboard {

struct Asset {
  std::string_view name;
  std::string_view content;
};

/// The files in page/ and Chart.js, which embed.cmake compiles in.
std::span<const Asset> assets();

}  // namespace cardis::dashboard
