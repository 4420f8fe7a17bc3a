#pragma once

#include "cardis/engine/command.h"

namespace cardis::commands {

/// Every command that Cardis has.
const engine::CommandTable& table();

}  // namespace cardis::commands
