#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "cardis/engine/instance.h"
#include "cardis/persistence/persistence.h"
#include "replication/applier.h"
#include "replication/history.h"

namespace cardis::replication {

/// Keeps a link to the primary, if there is one. Its thread also makes every change of role, which
/// therefore falls between two of the primary's transactions. Thread-safe.
class Follower {
 public:
  /// `on_demotion` runs each time that clients have been made read-only.
  Follower(engine::Instance& instance, persistence::Persistence& persistence, History& history,
           std::function<void()> on_demotion);
  Follower(const Follower&) = delete;
  ~Follower();

  // See Node.
  bool is_following(const std::optional<config::Endpoint>& primary) const;
  void follow(const std::optional<config::Endpoint>& primary, std::function<void()> done);
  std::optional<LinkStatus> status() const;

 private:
  void run();
  void change_role(const std::optional<config::Endpoint>& primary);
  void run_link(const config::Endpoint& primary, const std::stop_source& stop);
  void note_end(LinkState state, const std::string& error);

  engine::Instance& instance_;
  persistence::Persistence& persistence_;
  History& history_;
  const std::function<void()> on_demotion_;
  // Only the thread uses these.
  std::unique_ptr<Applier> applier_;
  Millis pause_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::optional<config::Endpoint> wanted_;
  /// Those who wait for the role to be the one that is wanted.
  std::vector<std::function<void()>> requests_;
  std::optional<LinkStatus> status_;
  std::stop_source link_stop_;
  bool closing_ = false;
  std::jthread thread_;
};

}  // namespace cardis::replication
