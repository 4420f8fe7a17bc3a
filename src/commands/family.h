#pragma once

// What every file of handlers includes.

#include "cardis/engine/call.h"
#include "cardis/engine/command.h"

namespace cardis::commands {

using namespace engine;

}  // namespace cardis::commands
