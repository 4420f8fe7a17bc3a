#include "cardis/replication/node.h"

#include <utility>

#include "replication/follower.h"
#include "replication/history.h"
#include "replication/replicas.h"

namespace cardis::replication {

Peer::~Peer() {
  if (sender) sender->orphan();
}

Peer& peer_of(engine::Session& session) {
  if (!session.peer) session.peer = std::make_shared<Peer>();
  return *session.peer;
}

struct Node::Parts {
  explicit Parts(engine::Instance& instance)
      : history(instance),
        replicas(instance, history),
        follower(instance, history, [this] { replicas.dismiss_waiters(); }) {}

  History history;
  Replicas replicas;
  Follower follower;
};

Node::Node(engine::Instance& instance)
    : instance_(instance), parts_(std::make_unique<Parts>(instance)) {
  instance_.replication = this;
}

Node::~Node() {
  parts_->follower.stop();  // its commands may still look for this node
  instance_.replication = nullptr;
}

bool Node::follow(const std::optional<config::Endpoint>& primary, std::function<void()> done) {
  return parts_->follower.follow(primary, std::move(done));
}

void Node::serve(engine::Session& session, Request request, const std::optional<Point>& from) {
  parts_->replicas.serve(session, request, from);
}

void Node::acknowledge(const engine::Session& session, Offset offset) {
  if (!session.peer || !session.peer->sender) return;
  parts_->replicas.acknowledge(*session.peer->sender, offset);
}

void Node::wait(engine::Session& session, std::int64_t replicas, std::optional<Millis> timeout) {
  parts_->replicas.wait(session, replicas, timeout);
}

void Node::propagate(const engine::Session& session, resp::Args command) {
  if (instance_.is_replica) return;
  Buffer wire;
  resp::append_command(wire, command);
  parts_->history.backlog().interject(wire.view(), session.observed);
}

void Node::flush() { parts_->replicas.flush(); }

Status Node::status() const {
  return {parts_->history.status(), parts_->follower.status(), parts_->replicas.status(),
          parts_->replicas.syncs()};
}

}  // namespace cardis::replication
