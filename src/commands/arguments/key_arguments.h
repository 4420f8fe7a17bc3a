#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "commands/family.h"

namespace cardis::commands {

inline int take_database(Call& call) {
  const std::int64_t db = call.args.take_integer();
  if (!std::in_range<int>(db)) {
    throw CommandError("ERR value is out of range, value must between -2147483648 and 2147483647");
  }
  if (db < 0 || db >= call.settings.databases) throw CommandError("ERR DB index is out of range");
  return static_cast<int>(db);
}

}  // namespace cardis::commands
