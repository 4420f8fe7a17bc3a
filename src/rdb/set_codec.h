#pragma once

#include <memory>

#include "cardis/types/set/set.h"
#include "rdb/value_codec.h"

namespace cardis::rdb {

/// Writes the layout of Type::kSet.
void write_set(Encoder& out, const types::Set& set, Style style);
/// Reads any of the three layouts. The result may be empty.
std::unique_ptr<types::Set> read_set(Decoder& in, Type type);

}  // namespace cardis::rdb
