#pragma once

#include <string_view>

#include "cardis/types/hll/sketch.h"
#include "commands/family.h"

// What the commands that take sketches share.
namespace cardis::commands {

inline CommandError corrupt_sketch() {
  return CommandError("INVALIDOBJ Corrupted HLL object detected");
}

/// Throws WRONGTYPE if the key holds anything but a sketch.
inline Found<types::String> find_sketch(Call& call, std::string_view key) {
  const auto found = call.find<types::String>(key);
  if (found && !types::hll::is_sketch(found->view())) {
    throw CommandError("WRONGTYPE Key is not a valid HyperLogLog string value.");
  }
  return found;
}

/// Missing keys count as empty.
inline void add_to_union(Call& call, Args keys, types::hll::Union& merged) {
  for (const std::string_view key : keys) {
    const auto sketch = find_sketch(call, key);
    if (!sketch) continue;
    call.expect_work(Work(500));
    if (!merged.add(sketch->view())) throw corrupt_sketch();
  }
}

}  // namespace cardis::commands
