#include "replication/follower.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "cardis/base/log.h"
#include "replication/errors.h"
#include "replication/link.h"

namespace cardis::replication {
namespace {

// The pause before another attempt doubles from the first to the second.
constexpr Millis kShortestPause = 20;
constexpr Millis kLongestPause = 1000;

}  // namespace

Follower::Follower(engine::Instance& instance, persistence::Persistence& persistence,
                   History& history, std::function<void()> on_demotion)
    : instance_(instance),
      persistence_(persistence),
      history_(history),
      on_demotion_(std::move(on_demotion)),
      wanted_(instance.config.current()->replicaof) {
  if (wanted_) change_role(wanted_);
  thread_ = std::jthread([this] { run(); });
}

Follower::~Follower() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
    link_stop_.request_stop();
  }
  wake_.notify_one();
}

bool Follower::is_following(const std::optional<config::Endpoint>& primary) const {
  const std::lock_guard lock(mutex_);
  return status_ && requests_.empty() && primary == wanted_ && primary == status_->primary &&
         status_->state != LinkState::kStopped;
}

void Follower::follow(const std::optional<config::Endpoint>& primary, std::function<void()> done) {
  const std::lock_guard lock(mutex_);
  instance_.config.update([&](config::Settings& settings) { settings.replicaof = primary; });
  wanted_ = primary;
  requests_.push_back(std::move(done));
  link_stop_.request_stop();
  wake_.notify_one();
}

std::optional<LinkStatus> Follower::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

void Follower::run() {
  const auto is_called = [this] { return closing_ || !requests_.empty(); };
  while (true) {
    std::unique_lock lock(mutex_);
    if (status_ && status_->state != LinkState::kStopped) {
      wake_.wait_for(lock, std::chrono::milliseconds(pause_), is_called);
    } else {
      wake_.wait(lock, is_called);
    }
    if (closing_) return;

    const std::optional<config::Endpoint> primary = wanted_;
    const auto requests = std::exchange(requests_, {});
    const std::stop_source stop = link_stop_ = std::stop_source();
    lock.unlock();
    if (requests.empty()) {
      run_link(*primary, stop);
    } else {
      change_role(primary);
      for (const auto& done : requests) done();
    }
  }
}

void Follower::change_role(const std::optional<config::Endpoint>& primary) {
  if (primary) {
    history_.follow();
    on_demotion_();
    if (!applier_) applier_ = std::make_unique<Applier>(instance_, history_.applied_db());
    log::notice("Now a replica of {}:{}", primary->host, primary->port);
  } else if (applier_) {
    history_.lead();
    applier_.reset();
    log::notice("Now a primary");
  }
  pause_ = 0;
  const std::lock_guard lock(mutex_);
  status_ = primary ? std::optional(LinkStatus{.primary = *primary}) : std::nullopt;
}

void Follower::run_link(const config::Endpoint& primary, const std::stop_source& stop) {
  const auto report = [this](FunctionRef<void(LinkStatus&)> change) {
    const std::lock_guard lock(mutex_);
    change(*status_);
  };
  report([](LinkStatus& status) { status.state = LinkState::kConnecting; });
  try {
    Link(instance_, persistence_, history_, applier_, primary, stop, report).run();
  } catch (const LinkError& error) {
    note_end(LinkState::kWaiting, error.what());
  } catch (const Divergence& error) {
    note_end(LinkState::kStopped, error.what());
  }
}

void Follower::note_end(LinkState state, const std::string& error) {
  std::unique_lock lock(mutex_);
  const LinkStatus before = *status_;
  const bool was_up = before.state == LinkState::kConnected;
  if (was_up) status_->down_since = instance_.clock.monotonic();
  status_->state = state;
  status_->error = error;
  const bool was_asked_to_end = closing_ || !requests_.empty();
  lock.unlock();

  pause_ = was_up ? kShortestPause : std::clamp(2 * pause_, kShortestPause, kLongestPause);
  const auto& [host, port] = before.primary;
  if (state == LinkState::kStopped) {
    log::warning("Stopped replicating from {}:{} until the next REPLICAOF: {}", host, port, error);
  } else if (error != before.error && !was_asked_to_end) {
    log::warning("No link to the primary {}:{}, retrying: {}", host, port, error);
  }
}

}  // namespace cardis::replication
