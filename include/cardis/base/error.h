#pragma once

#include <stdexcept>

namespace cardis {

/// Input that was refused before it changed anything. The message names the cause in words meant
/// for the user; a command that lets it escape replies "ERR <message>".
class InvalidInput : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace cardis
