#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "cardis/engine/workspace.h"

namespace cardis::housekeeping {

/// Frees the expired parts of values that nobody writes to, such as the old buckets of a counter.
/// Commands ignore those parts already, so a slow walk over all keys will do. It speeds up while it
/// finds work.
class Retention {
 public:
  explicit Retention(engine::Workspace& workspace) : workspace_(workspace) {}

  bool step();

 private:
  std::optional<Millis> trim_point(const store::Entry* entry) const;
  void trim(std::string_view key);

  engine::Workspace& workspace_;
  // Where the walk goes on, and when it last found nothing to do.
  int db_ = 0;
  std::uint64_t cursor_ = 0;
  Millis idle_since_ = 0;
};

}  // namespace cardis::housekeeping
