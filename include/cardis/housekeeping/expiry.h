#pragma once

#include <cstddef>

#include "cardis/engine/workspace.h"

namespace cardis::housekeeping {

/// Removes expired keys that no command looks for, and logs each as a DEL.
class Expiry {
 public:
  explicit Expiry(engine::Workspace& workspace) : workspace_(workspace) {}

  bool step();

 private:
  void sweep(std::uint32_t stripe);

  engine::Workspace& workspace_;
  std::uint32_t next_stripe_ = 0;
};

}  // namespace cardis::housekeeping
