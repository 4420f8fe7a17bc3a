#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "replication/sender.h"

namespace cardis::replication {

/// A server's replicas, and the clients that wait for them. Each replica has a thread, and one more
/// pings them and notices their lag. Thread-safe. Node describes the methods.
class Replicas {
 public:
  Replicas(engine::Instance& instance, persistence::Persistence& persistence, History& history);
  Replicas(const Replicas&) = delete;
  ~Replicas();

  void serve(engine::Session& session, SyncRequest request);
  void wait(engine::Session& session, std::int64_t replicas, std::optional<Millis> timeout);
  /// Ends every WAIT with an error, since the offsets will soon be those of another stream.
  void dismiss_waiters();
  void flush();

  std::vector<ReplicaStatus> status() const;
  SyncStatus syncs() const;

 private:
  struct Served {
    std::unique_ptr<Sender> sender;
    std::atomic<bool> finished = false;
    std::jthread thread;
  };
  struct Waiter {
    engine::Ticket ticket;
    Offset offset;
    std::int64_t replicas;
  };

  void start(std::unique_ptr<Sender> sender);
  void keep_time(const std::stop_token& stop);
  // These need the mutex.
  void tick();
  void ask_for_acks(Offset offset);
  void review();
  std::vector<ReplicaStatus> listed() const;
  std::vector<ReplicaStatus> online() const;

  Source source_;
  mutable std::mutex mutex_;
  std::condition_variable_any wake_;
  std::list<Served> served_;
  std::vector<Waiter> waiters_;
  /// The offset that replicas were last asked to acknowledge.
  Offset asked_for_ = 0;
  Millis pinged_at_ = 0;
  std::jthread timekeeper_;
};

}  // namespace cardis::replication
