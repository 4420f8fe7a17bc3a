#pragma once

#include <stdexcept>
#include <string_view>

namespace cardis::engine {

/// Ends a command with an error reply. The message starts with its code, as in "ERR syntax error".
class CommandError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Errors that many commands share.
CommandError syntax_error();
CommandError not_an_integer();
CommandError wrong_type();
CommandError wrong_arity(std::string_view command_name);

}  // namespace cardis::engine
