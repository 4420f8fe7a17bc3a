#pragma once

#include <concepts>
#include <limits>
#include <string>

#include "commands/family.h"

// Arguments that the bitmap, Roaring and dictionary commands share.
namespace cardis::commands {

inline bool take_bit(Call& call) {
  const std::string_view bit = call.args.take();
  if (bit != "0" && bit != "1") throw CommandError("ERR bit is not an integer or out of range");
  return bit == "1";
}

template <std::unsigned_integral Number>
Number take_unsigned(Call& call) {
  if (const auto number = parse_integer<Number>(call.args.take())) return *number;
  throw CommandError("ERR value is not an integer from 0 to " +
                     std::to_string(std::numeric_limits<Number>::max()));
}

}  // namespace cardis::commands
