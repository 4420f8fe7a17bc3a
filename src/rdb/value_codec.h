#pragma once

#include <string>
#include <variant>

#include "cardis/types/value.h"
#include "rdb/decoder.h"
#include "rdb/encoder.h"

namespace cardis::rdb {

enum class Style {
  kQuick,      ///< for snapshots: whatever is fastest to write and small
  kCanonical,  ///< for DUMP: the same bytes for equal values
};

Type type_of(const types::Value& value);
/// Writes a value in the layout that type_of() names.
void write_value(Encoder& out, const types::Value& value, Style style);

/// A value of a type that Cardis lacks, which has been passed over.
struct ForeignValue {
  std::string type_name;
};
/// A collection with no members, which some old servers wrote. No key can hold one.
struct EmptyValue {};
using DecodedValue = std::variant<types::Value, ForeignValue, EmptyValue>;

/// `version` is that of the file or payload. Throws InvalidInput.
DecodedValue read_value(Decoder& in, Type type, unsigned version);

}  // namespace cardis::rdb
