#include "cardis/replication/node.h"

#include <utility>

#include "replication/follower.h"
#include "replication/history.h"
#include "replication/replicas.h"

namespace cardis::replication {

struct Node::Parts {
  Parts(engine::Instance& instance, persistence::Persistence& persistence)
      : history(std::make_shared<History>(instance, persistence.loaded_position())),
        replicas(instance, persistence, *history),
        follower(instance, persistence, *history, [this] { replicas.dismiss_waiters(); }) {
    persistence.record_positions_of(history);
  }

  /// Persistence shares it, to record where the stream ended once all else here has stopped.
  std::shared_ptr<History> history;
  Replicas replicas;
  Follower follower;
};

Node::Node(engine::Instance& instance, persistence::Persistence& persistence)
    : instance_(instance), parts_(std::make_unique<Parts>(instance, persistence)) {}

Node::~Node() = default;

void Node::follow(const std::optional<config::Endpoint>& primary, std::function<void()> done) {
  parts_->follower.follow(primary, std::move(done));
}

bool Node::is_following(const std::optional<config::Endpoint>& primary) const {
  return parts_->follower.is_following(primary);
}

void Node::serve(engine::Session& session, SyncRequest request) {
  parts_->replicas.serve(session, std::move(request));
}

void Node::wait(engine::Session& session, std::int64_t replicas, std::optional<Millis> timeout) {
  parts_->replicas.wait(session, replicas, timeout);
}

void Node::propagate(const engine::Session& session, resp::Args command) {
  if (instance_.is_replica) return;
  Buffer wire;
  resp::append_command(wire, command);
  parts_->history->backlog().interject(wire.view(), session.observed);
}

void Node::flush() { parts_->replicas.flush(); }

Status Node::status() const {
  return {parts_->history->status(), parts_->follower.status(), parts_->replicas.status(),
          parts_->replicas.syncs()};
}

}  // namespace cardis::replication
