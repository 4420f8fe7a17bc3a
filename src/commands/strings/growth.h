#pragma once

#include "commands/family.h"

namespace cardis::commands {

/// Call it before a string, or a missing key, is made at least `size` bytes long.
inline void expect_growth(Call& call, const Found<types::String>& string, std::size_t size) {
  const std::size_t old_size = string ? string->size() : 0;
  if (size <= old_size) return;
  call.require_room(size, old_size);
  const bool stays_in_place = string && size <= string->memory_usage();
  call.expect_work(copying(stays_in_place ? size - old_size : size));
}

}  // namespace cardis::commands
