#pragma once

#include <memory>

#include "cardis/engine/executor.h"
#include "cardis/engine/workers/long_request.h"
#include "cardis/engine/workers/pinned_keys.h"

namespace cardis::engine {

/// Runs long requests on the calling thread, in such a way that other clients do not wait for them.
///
/// It locks a request's keys only to pin them, and runs the handler on a scratch keyspace that
/// holds the pinned values. For a read that is all. A write then locks the keys again and, if none
/// has changed, publishes its results and its log records there and then. So it too is atomic.
class Worker {
 public:
  /// See ExecutorOptions for `observes`.
  explicit Worker(Instance& instance, bool observes = false);

  void run(const LongRequest& request);

 private:
  /// Lets every write through, since the event loop has made room for it already.
  struct RoomMade final : RoomMaker {
    bool make_room(std::size_t /*bytes*/) override { return true; }
  };

  void prepare(const LongRequest& request, Session& session);
  void run_roaming(const LongRequest& request, Session& session);
  bool run_pinned(const LongRequest& request, Session& session);
  bool pin(const LongRequest& request, Session& session, std::optional<PinnedKeys>& keys);
  bool publish(const LongRequest& request, Session& session, const PinnedKeys& keys);
  bool admit(const LongRequest& request, Session& session, const PinnedKeys& keys,
             std::size_t bytes);

  RoomMade room_made_;
  Executor in_place_;
  Workspace live_;
  Admission admission_{live_, &room_made_};
  store::Keyspace scratch_keyspace_;
  Workspace scratch_;
};

}  // namespace cardis::engine
