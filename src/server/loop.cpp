#include "server/loop.h"

#include <algorithm>
#include <semaphore>
#include <system_error>
#include <thread>
#include <utility>

#include "server/connection.h"

namespace cardis::server {
namespace {

constexpr std::size_t kReadBufferSize = 128 * 1024;
constexpr std::chrono::milliseconds kTick{100};
constexpr std::uint64_t kTicksPerSecond = 10;

/// The heap is trimmed when memory use has fallen this far, and by an eighth, from its peak. That
/// is repeated for some seconds, since large things are freed in the background.
constexpr std::size_t kFallWorthTrimming = 4 * 1024 * 1024;
constexpr int kTrimsPerFall = 3;

}  // namespace

void Loop::Inbox::post(std::move_only_function<void()> task) {
  const std::lock_guard lock(mutex_);
  if (context_ != nullptr) asio::post(*context_, std::move(task));
}

Loop::Loop(engine::Instance& instance, const Hooks& hooks, engine::WorkerPool& workers,
           bool keeps_house)
    : instance_(instance),
      hooks_(hooks),
      keeps_house_(keeps_house),
      context_(BOOST_ASIO_CONCURRENCY_HINT_UNSAFE_IO),  // a socket stays on its loop's thread
      poller_(context_, [this] { commit_turn(); }),
      housekeeper_(instance),
      executor_(instance,
                {.room_maker = &housekeeper_.eviction,
                 .parks = true,
                 .hand_over = [&workers](auto request) { workers.submit(std::move(request)); }}),
      read_buffer_(kReadBufferSize),
      commit_retry_(context_),
      tender_(context_),
      ticker_(context_) {
  inbox_->context_ = &context_;
}

Loop::~Loop() {
  const std::lock_guard lock(inbox_->mutex_);
  inbox_->context_ = nullptr;
}

// A thread's heap can be trimmed only by that thread, which after a large deletion takes hundreds
// of milliseconds. So the loop moves to a new thread, and leaves the old one to do that and end.
// NOLINTNEXTLINE(bugprone-exception-escape): ending the process at the throw is the contract
void Loop::run() noexcept {
  schedule_tick();
  std::binary_semaphore left(0);
  const auto take_a_turn = [&] {
    context_.restart();
    context_.run();
    const bool trims = !stopped_;
    left.release();
    if (!trims) return;
    hooks_.trim_heap();
    trimming_ = false;
  };
  for (std::jthread thread; !stopped_; left.acquire()) {
    try {
      thread = std::jthread(take_a_turn);
    } catch (const std::system_error&) {
      take_a_turn();
    }
  }
}

void Loop::stop() {
  inbox_->post([this] {
    instance_.journal.commit();
    commit_turn();
    while (!connections_.empty()) (*connections_.begin())->close();
    stopped_ = true;
    context_.stop();
  });
}

void Loop::adopt(net::Stream stream) {
  ++connection_count_;
  inbox_->post([this, stream = std::move(stream)] mutable {
    const auto connection = std::make_shared<Connection>(*this, std::move(stream));
    connections_.insert(connection);
    connection->start();
  });
}

void Loop::forget(const std::shared_ptr<Connection>& connection) {
  connections_.erase(connection);
  --connection_count_;
}

void Loop::hold(std::shared_ptr<Connection> connection) {
  held_.push_back(std::move(connection));
  if (poller_.in_round() || std::exchange(commit_posted_, true)) return;
  // This queues behind the other work that is ready now.
  asio::post(context_, [this] {
    commit_posted_ = false;
    commit_turn();
  });
}

void Loop::commit_turn() {
  const bool started = instance_.journal.start_commit();
  const journal::Position committed = instance_.journal.committed();
  releasing_.swap(held_);
  for (std::shared_ptr<Connection>& connection : releasing_) {
    if (!connection->release_replies()) held_.push_back(std::move(connection));
  }
  releasing_.clear();
  if (!held_.empty()) await_commit(committed, started);
}

void Loop::await_commit(journal::Position committed, bool was_started) {
  if (!was_started) {
    commit_retry_.expires_after(std::chrono::milliseconds(1));
    commit_retry_.async_wait([this](net::ErrorCode error) {
      if (!error) commit_turn();
    });
  }
  if (std::exchange(awaits_journal_, true)) return;
  instance_.journal.notify_beyond(committed, [this, inbox = inbox_] {
    inbox->post([this] {
      awaits_journal_ = false;
      commit_turn();
    });
  });
}

void Loop::schedule_tick() {
  ticker_.expires_after(kTick);
  ticker_.async_wait([this](net::ErrorCode error) {
    if (error) return;
    tick();
    schedule_tick();
  });
}

void Loop::tick() {
  commit_turn();
  if (keeps_house_ && !housekeeping_) keep_house();
  if (keeps_house_)
    instance_.sampler.sample(instance_.clock.now(), instance_.stats, instance_.used_memory());
  memory_peak_ = std::max(memory_peak_, instance_.used_memory());
  if (hooks_.trim_heap && !saw_load_end_ && !instance_.loading) {
    saw_load_end_ = true;
    trims_due_ = 1;  // to give back what loading used
    trim_heap_if_worthwhile();
  }
  if (++ticks_ % kTicksPerSecond != 0) return;

  const Millis now = instance_.clock.now();
  for (auto next = connections_.begin(); next != connections_.end();) {
    const std::shared_ptr<Connection> connection = *next++;  // it may remove itself
    connection->check_each_second(now);
  }
  if (hooks_.trim_heap) trim_heap_if_worthwhile();
}

void Loop::keep_house() {
  housekeeping_ = housekeeper_.step();
  instance_.journal.start_commit();
  if (housekeeping_) asio::post(context_, [this] { keep_house(); });
}

void Loop::follow_reclaimer() {
  inbox_->post([this] { tend_heap(); });
}

void Loop::tend_heap() {
  hooks_.tend_heap();
  if (!instance_.keyspace.reclaimer().is_busy()) return;
  tender_.expires_after(std::chrono::milliseconds(1));
  tender_.async_wait([this](net::ErrorCode error) {
    if (!error) tend_heap();
  });
}

void Loop::trim_heap_if_worthwhile() {
  const std::size_t used = instance_.used_memory();
  if (used + std::max(kFallWorthTrimming, memory_peak_ / 8) < memory_peak_) {
    memory_peak_ = used;
    trims_due_ = kTrimsPerFall;
  }
  if (trims_due_ == 0 || trimming_ || instance_.loading || instance_.keyspace.reclaimer().is_busy())
    return;
  --trims_due_;
  trimming_ = true;
  context_.stop();
}

}  // namespace cardis::server
