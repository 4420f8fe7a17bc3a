#pragma once

#include <string_view>

#include "cardis/base/function_ref.h"

namespace cardis::journal {

/// Passes on, in RESP, the commands that can be trusted in a piece of a log that starts at a frame:
/// those of each intact frame, and those that Redis appended, even inside a torn frame.
void extract_commands(std::string_view fragment, FunctionRef<void(std::string_view)> emit);

}  // namespace cardis::journal
