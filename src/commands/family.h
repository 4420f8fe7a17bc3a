#pragma once

// What every file of handlers includes.

#include "cardis/engine/call.h"
#include "cardis/engine/command.h"

namespace cardis::commands {

using namespace engine;

/// Removes `key`, whatever it holds, if it exists.
inline void erase_key(Call& call, std::string_view key) {
  if (const store::Entry* entry = call.txn.peek(key)) call.txn.erase(*entry);
}

}  // namespace cardis::commands
