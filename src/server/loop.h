#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <unordered_set>
#include <vector>

#include "cardis/engine/executor.h"
#include "cardis/engine/workers/worker_pool.h"
#include "cardis/housekeeping/housekeeper.h"
#include "cardis/net/asio.h"
#include "cardis/resp/parser.h"
#include "cardis/server/server.h"
#include "server/poller.h"

namespace cardis::server {

class Connection;

/// An event loop, with its connections and what they share. Except where noted, only its own
/// handlers may use it.
class Loop {
 public:
  /// A way to post to a loop from any thread, even after the loop is gone.
  class Inbox {
   public:
    void post(std::move_only_function<void()> task);

   private:
    friend class Loop;

    std::mutex mutex_;
    asio::io_context* context_ = nullptr;
  };

  /// One loop of a server `keeps_house`: it expires, evicts and compacts in the background.
  Loop(engine::Instance& instance, const Hooks& hooks, engine::WorkerPool& workers,
       bool keeps_house);
  ~Loop();

  /// Returns after stop(). An exception here is a bug that may have left the data half changed, so
  /// it ends the process.
  void run() noexcept;
  /// Thread-safe.
  void stop();

  /// Takes over a new client's connection. Thread-safe.
  void adopt(net::Stream stream);
  /// Tends the heap every millisecond while the reclaimer is busy. If that were left to the next
  /// allocation, it might have millions of blocks to go through. Thread-safe.
  void follow_reclaimer();
  /// Thread-safe.
  std::size_t connection_count() const { return connection_count_; }

  // For connections.

  asio::io_context& context() { return context_; }
  Poller& poller() { return poller_; }
  const std::shared_ptr<Inbox>& inbox() const { return inbox_; }
  engine::Instance& instance() { return instance_; }
  engine::Executor& executor() { return executor_; }
  resp::Parser& parser() { return parser_; }
  /// Shared, so that it stays in the cache and an idle connection needs none.
  std::span<char> read_buffer() { return read_buffer_; }

  /// Calls Connection::release_replies() once the journal holds what the connection observed. All
  /// that are held in one turn of the loop share one commit, and their replies leave back to back,
  /// which spares a client with several connections from being woken for each.
  void hold(std::shared_ptr<Connection> connection);
  void forget(const std::shared_ptr<Connection>& connection);

 private:
  void commit_turn();
  void await_commit(journal::Position committed, bool was_started);
  void schedule_tick();
  void tick();
  void keep_house();
  void tend_heap();
  void trim_heap_if_worthwhile();

  engine::Instance& instance_;
  const Hooks& hooks_;
  const bool keeps_house_;

  asio::io_context context_;
  Poller poller_;
  std::shared_ptr<Inbox> inbox_ = std::make_shared<Inbox>();
  /// Every loop evicts to make room for its own clients' writes.
  housekeeping::Housekeeper housekeeper_;
  engine::Executor executor_;
  resp::Parser parser_;
  std::vector<char> read_buffer_;

  std::unordered_set<std::shared_ptr<Connection>> connections_;
  std::atomic<std::size_t> connection_count_ = 0;
  std::vector<std::shared_ptr<Connection>> held_;
  std::vector<std::shared_ptr<Connection>> releasing_;
  bool commit_posted_ = false;
  bool awaits_journal_ = false;
  net::Timer commit_retry_;

  net::Timer tender_;
  net::Timer ticker_;
  std::uint64_t ticks_ = 0;
  bool housekeeping_ = false;
  std::size_t memory_peak_ = 0;
  bool saw_load_end_ = false;
  int trims_due_ = 0;
  std::atomic<bool> trimming_ = false;
  bool stopped_ = false;
};

}  // namespace cardis::server
