#pragma once

#include <cstddef>
#include <cstdint>

#include "cardis/store/keyspace.h"
#include "cardis/store/stripe_locks.h"

namespace cardis::store {

/// Moves strings and tables out of half-empty slabs, so that those go back to the system. Sketches
/// that grow side by side leave such slabs behind in each size that they pass, as do deletions.
class Compactor {
 public:
  explicit Compactor(Keyspace& keyspace) : keyspace_(keyspace), locks_(keyspace) {}

  /// Works for some tens of microseconds, if there is enough to gain. It returns false when done,
  /// and also after every millisecond or two of work, for the caller to rest. The thread must hold
  /// no stripe.
  bool step();

 private:
  bool pass_is_due();
  std::size_t compact_some(Table& table);

  Keyspace& keyspace_;
  StripeLocks locks_;
  /// Where the pass goes on: a table of the keyspace, and a position in it.
  std::size_t table_ = 0;
  std::uint64_t position_ = 0;
  std::size_t steps_ = 0;
  std::size_t bytes_moved_ = 0;
  /// What was left by a pass that found little to move.
  std::size_t lasting_slack_ = 0;
};

}  // namespace cardis::store
