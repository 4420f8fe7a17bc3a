#pragma once

#include <optional>
#include <vector>

#include "cardis/engine/workers/long_request.h"
#include "cardis/store/transactor.h"

namespace cardis::engine {

/// The keys of a request as they were at one instant. It holds shares of their values, which stay
/// as they are whatever happens to the keys, so the request can run on them with no lock held.
///
/// `live` is a transactor of the server's keyspace, and `scratch` one of an empty keyspace that no
/// other thread uses, with every stripe locked.
class PinnedKeys {
 public:
  PinnedKeys(store::Keyspace& keyspace, const LongRequest& request);
  PinnedKeys(const PinnedKeys&) = delete;
  ~PinnedKeys();

  void declare(store::Transactor& live) const;

  // These need the declared stripes.

  /// Takes a share of each value.
  void pin(store::Transactor& live);
  /// Asks other writers to leave the values alone, for as long as this object lives. Fails if
  /// another request has asked that for one of them.
  bool claim();
  /// Whether every key is still as it was.
  bool are_current(store::Transactor& live) const;
  /// Gives the live keys what the request has left in `scratch`.
  void publish(store::Transactor& scratch, store::Transactor& live) const;

  void copy_to(store::Transactor& scratch);
  /// Leaves `scratch` empty again.
  void remove_from(store::Transactor& scratch) const;

 private:
  struct Pin {
    int db;
    store::Key key;
    bool may_change;
    /// Unset if the key was missing.
    std::optional<types::Value> value;
    Millis deadline = store::kNoDeadline;

    bool matches(const store::Entry* entry) const;
    const store::Entry* find_in(store::Transactor& txn) const;
  };

  store::Keyspace& keyspace_;
  std::vector<Pin> pins_;
  bool claimed_ = false;
};

}  // namespace cardis::engine
