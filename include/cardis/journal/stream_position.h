#pragma once

#include <cstdint>
#include <string>

namespace cardis::journal {

/// The place in a replication stream at which the data is exactly what some files hold.
struct StreamPosition {
  std::string id;
  std::int64_t offset = 0;
  /// The database that is selected there.
  int db = 0;

  bool operator==(const StreamPosition&) const = default;
};

}  // namespace cardis::journal
