#pragma once

#include "cardis/engine/workspace.h"
#include "cardis/housekeeping/compaction.h"
#include "cardis/housekeeping/eviction.h"
#include "cardis/housekeeping/expiry.h"
#include "cardis/housekeeping/retention.h"

/// Work on the data that no command asked for. Each job takes steps of a fraction of a millisecond,
/// and passes over any stripe that is busy. A step returns whether there is more to do now, and its
/// thread must hold no stripe. What a step logs is left for the caller to commit.
namespace cardis::housekeeping {

/// All the jobs, for one thread.
struct Housekeeper {
  explicit Housekeeper(engine::Instance& instance) : workspace(instance) {
    workspace.txn.locks().set_impatient(true);
  }

  /// Takes a step of each job.
  bool step() {
    if (workspace.instance.loading) return false;
    const bool more_to_expire = expiry.step();
    const bool more_to_trim = retention.step();
    // Memory that is about to expire is not worth moving.
    const bool more_to_compact = !more_to_expire && compaction.step();
    return eviction.step() || more_to_trim || more_to_expire || more_to_compact;
  }

  engine::Workspace workspace;
  Expiry expiry{workspace};
  Retention retention{workspace};
  Compaction compaction{workspace};
  Eviction eviction{workspace};
};

}  // namespace cardis::housekeeping
