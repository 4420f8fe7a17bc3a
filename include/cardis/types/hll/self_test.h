#pragma once

#include <optional>
#include <string>

namespace cardis::types::hll {

/// Grows sketches from random ids, and checks the encodings and the vector code that is in use
/// against plain registers. Takes a few milliseconds. Returns the first fault, if there is one.
std::optional<std::string> self_test();

}  // namespace cardis::types::hll
