#pragma once

#include <cstddef>
#include <cstdint>

#include "cardis/engine/workspace.h"

namespace cardis::housekeeping {

/// Moves values and tables out of half-empty slabs, so that those go back to the system. Sketches
/// that grow side by side leave such slabs behind in each size that they pass, as do deletions.
class Compaction {
 public:
  explicit Compaction(engine::Workspace& workspace) : workspace_(workspace) {}

  /// Works only if there is enough to gain. It returns false when done, and also after every
  /// millisecond or two of work, for the caller to rest.
  bool step();

 private:
  bool pass_is_due();
  std::size_t compact_some();

  engine::Workspace& workspace_;
  // Where the pass goes on.
  int db_ = 0;
  std::uint64_t cursor_ = 0;
  std::size_t steps_ = 0;
  std::size_t bytes_moved_ = 0;
  /// What was left by a pass that found little to move.
  std::size_t lasting_slack_ = 0;
};

}  // namespace cardis::housekeeping
