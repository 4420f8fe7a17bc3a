#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cardis/base/clock.h"
#include "cardis/types/value.h"

/// The one table by kind of value. It says how each kind is saved, whether Redis can read it, and
/// what upkeep it needs. A new type adds a row to it in kinds.cpp.
namespace cardis::rdb {

struct Trimmed {
  /// For the caller to free, which may take long.
  types::Value removed;
  /// Does the same to a replica's key.
  std::vector<std::string> command;
};

/// What housekeeping does for values of one kind. Each function may be null.
struct Upkeep {
  /// Moves the value out of a slab that should be emptied, and returns the bytes moved.
  std::size_t (*compact)(types::Value& value) = nullptr;
  /// The instant up to which parts of the value still take memory, although they have expired by
  /// `now` and the clock has confirmed it.
  std::optional<Millis> (*trim_point)(const types::Value& value, const Clock& clock,
                                      Millis now) = nullptr;
  /// Takes those parts out of the value.
  Trimmed (*trim)(types::Value& value, std::string_view key, Millis until) = nullptr;
  /// False if losing the key would make other keys wrong.
  bool may_evict = true;
};

const Upkeep& upkeep_of(types::Kind kind);

/// Whether Redis and Valkey have the type too, and so can read it in a snapshot.
bool redis_reads(types::Kind kind);
/// The same for the value in a DUMP payload. False also for the types that Cardis lacks.
bool redis_reads_payload(std::string_view payload);

}  // namespace cardis::rdb
