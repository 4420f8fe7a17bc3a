#pragma once

#include <string>

#include "commands/family.h"

namespace cardis::commands {

/// How a row is typed, as in "CONFIG GET pattern [pattern ...]".
std::string usage_of(const Command& command);

/// The handler of every "name|help" row: it lists that command's subcommands.
void list_subcommands(Call& call);

}  // namespace cardis::commands
