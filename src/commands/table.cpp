#include "cardis/commands/table.h"

namespace cardis::commands {

using engine::Family;

// Each is defined at the end of the file of that name, in a namespace of its own.
// clang-format off
namespace transactions { Family family(); }
// clang-format on

const engine::CommandTable& table() {
  static const std::vector<Family> families = {
      transactions::family(),
  };
  static const engine::CommandTable commands(families);
  return commands;
}

}  // namespace cardis::commands
