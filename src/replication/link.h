#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "cardis/base/function_ref.h"
#include "cardis/engine/instance.h"
#include "cardis/net/blocking_stream.h"
#include "cardis/persistence/persistence.h"
#include "replication/applier.h"
#include "replication/handshake.h"
#include "replication/history.h"

namespace cardis::replication {

/// One connection to a primary, run by one thread.
class Link {
 public:
  /// Applies a change to the status that others read.
  using Reporter = std::function<void(FunctionRef<void(LinkStatus&)>)>;

  /// Connects. A full sync replaces `applier`. CLIENT KILL requests `stop`, as others may.
  Link(engine::Instance& instance, persistence::Persistence& persistence, History& history,
       std::unique_ptr<Applier>& applier, const config::Endpoint& primary,
       const std::stop_source& stop, Reporter report);
  Link(const Link&) = delete;
  ~Link();

  /// Syncs and follows the stream, until it throws LinkError or Divergence.
  [[noreturn]] void run();

 private:
  Handshake::Outcome shake_hands();
  void load_snapshot(const Point& point);
  [[noreturn]] void follow_stream();
  void apply_input();
  void await_log(FunctionRef<bool()> is_ready);
  bool awaits_first_rewrite() const;
  void acknowledge_if_due();
  void receive(Millis patience);
  void report_progress();
  void report_stall(const std::string& failure);
  void review_disk();
  Millis timeout() const;

  engine::Instance& instance_;
  persistence::Persistence& persistence_;
  History& history_;
  std::unique_ptr<Applier>& applier_;
  const std::stop_token stop_;
  const Reporter report_;
  net::BlockingStream stream_;
  engine::Listing listing_;

  Buffer input_;
  Millis heard_at_;
  Millis next_ack_at_ = 0;
  /// Whether the primary is waiting to hear of all that has been applied.
  bool owes_ack_ = true;
  Offset acknowledged_ = 0;
  /// Why what is applied does not reach the disk; empty if it does.
  std::string disk_trouble_;
};

}  // namespace cardis::replication
