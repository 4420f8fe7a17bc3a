#pragma once

#include <string_view>

#include "cardis/base/buffer.h"
#include "cardis/types/value.h"

namespace cardis::rdb {

/// Appends the payload that DUMP returns. Equal values give equal bytes in any process, so
/// payloads can be compared and digested.
void dump(Buffer& out, const types::Value& value);

/// Reads a payload made by Cardis, Redis or Valkey. Throws InvalidInput with RESTORE's error text.
types::Value restore(std::string_view payload);

/// Whether Redis and Valkey both read the version of a payload that restore() has accepted.
bool is_portable(std::string_view payload);

}  // namespace cardis::rdb
