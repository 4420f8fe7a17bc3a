#pragma once

#include <string_view>

#include "rdb/decoder.h"

namespace cardis::rdb {

/// Passes over a value of one of Redis's or Valkey's types that Cardis lacks, and returns what
/// TYPE would call it. Throws InvalidInput if neither server has such a type.
std::string_view skip_foreign_value(Decoder& in, Type type, unsigned version);

}  // namespace cardis::rdb
