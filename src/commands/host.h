#pragma once

#include "cardis/commands/host.h"
#include "commands/family.h"

namespace cardis::commands {

inline Host& host_of(const Call& call) { return static_cast<Host&>(call.instance); }

}  // namespace cardis::commands
