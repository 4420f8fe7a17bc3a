#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "cardis/base/clock.h"
#include "cardis/types/value.h"

/// The one table by kind of value. It says how each kind is saved, whether Redis can read it, and
/// what upkeep it needs. A new type adds a row to it in kinds.cpp.
namespace cardis::rdb {

/// What housekeeping does for values of one kind. Each function may be null.
struct Upkeep {
  /// Moves the value out of a slab that should be emptied, and returns the bytes moved.
  std::size_t (*compact)(types::Value& value) = nullptr;
  /// Whether parts of the value have expired by `now`, and still take memory.
  bool (*needs_trim)(const types::Value& value, Millis now) = nullptr;
  /// Frees those parts, and returns the command that does the same to a replica's `key`.
  std::vector<std::string> (*trim)(types::Value& value, std::string_view key, Millis now) = nullptr;
  /// False if losing the key would make other keys wrong.
  bool may_evict = true;
};

const Upkeep& upkeep_of(types::Kind kind);

/// Whether Redis and Valkey have the type too, and so can read it in a snapshot.
bool redis_reads(types::Kind kind);
/// The same for the value in a DUMP payload. False also for the types that Cardis lacks.
bool redis_reads_payload(std::string_view payload);

}  // namespace cardis::rdb
