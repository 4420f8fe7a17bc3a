#include "cardis/engine/error.h"

#include <string>

namespace cardis::engine {

CommandError syntax_error() { return CommandError("ERR syntax error"); }

CommandError not_an_integer() {
  return CommandError("ERR value is not an integer or out of range");
}

CommandError wrong_type() {
  return CommandError("WRONGTYPE Operation against a key holding the wrong kind of value");
}

CommandError wrong_arity(std::string_view command_name) {
  return CommandError("ERR wrong number of arguments for '" + std::string(command_name) +
                      "' command");
}

}  // namespace cardis::engine
