#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <semaphore>
#include <string>
#include <string_view>
#include <vector>

#include "cardis/base/adaptive_mutex.h"
#include "cardis/base/buffer.h"

namespace cardis::journal {

class LogFile;

/// A place in the stream of writes: the number of bytes appended before it since start-up.
using Position = std::uint64_t;

/// A second reader of the stream, such as a replication backlog.
class Feed {
 public:
  virtual ~Feed() = default;

  /// Receives the RESP commands that end at `end`, once they are in the log file (if there is one).
  /// Calls come in order and one at a time, from any thread. They must not block on I/O, lock
  /// stripes or call the journal.
  virtual void receive(std::string_view records, Position end) noexcept = 0;
};

/// The ordered stream of all writes. Commands append to it under their stripe locks, and event
/// loops commit it to a file and a feed, in groups, before replies leave.
///
/// Thread-safe. It starts no thread: its owner calls retry() and sync() from time to time, and may
/// lend it a helper for the commits that would keep an event loop waiting.
class Journal {
 public:
  // Serving

  /// Whether a file or a feed is attached. It does not turn on while the caller holds a stripe.
  bool recording() const { return recording_.load(std::memory_order_relaxed); }

  /// Whether a write command of about `bytes` may run. If not, refusal() says why. Now and then it
  /// reserves disk room, so call it outside stripe locks.
  bool admit(std::size_t bytes) { return has_room(bytes) || admit_slowly(bytes); }
  /// As admit(), for an event loop. Nothing if another thread is busy with the file for long.
  std::optional<bool> try_admit(std::size_t bytes);
  /// Whether admit() would agree without doing any I/O.
  bool has_room(std::size_t bytes) const {
    return appended() + bytes <= admit_limit_.load(std::memory_order_relaxed);
  }

  /// Adds whole RESP commands that start in `first_db` and leave `last_db` selected, and returns
  /// the position of their end. Call it under the stripe locks that the commands ran under.
  Position append(int first_db, int last_db, std::string_view records);

  /// The same without a copy, for records that follow at least kHeadroom spare bytes in `bytes`.
  Position append(int first_db, int last_db, Buffer bytes, std::size_t headroom);
  static constexpr std::size_t kHeadroom = 128;

  /// Writes all that is appended, as one frame, and syncs it if commits are synced. If that fails,
  /// stuck() turns true and the bytes wait for retry().
  void commit() noexcept;
  /// As commit(), for an event loop: it leaves a sync or a long write to the helper, if there is
  /// one. Returns false if another thread kept the file busy, and it should be called again soon.
  bool start_commit() noexcept;
  /// Calls `notify`, which must not wait, once committed() has passed `position`.
  void notify_beyond(Position position, std::move_only_function<void()> notify);

  Position appended() const { return appended_.load(std::memory_order_acquire); }
  /// A reply may leave once this reaches the last write that it observed.
  Position committed() const { return committed_.load(std::memory_order_acquire); }
  /// Whether a disk failure is keeping committed() behind appended().
  bool stuck() const { return halted_.load(std::memory_order_relaxed) && committed() < appended(); }
  /// What is wrong with the log's files; empty if nothing is.
  std::string failure() const;
  /// The error reply for a write that was not admitted.
  std::string refusal() const;

  // Cuts. None does I/O. To attach something, or to pair the stream with a snapshot, make the cut
  // while all stripes are locked or before serving, and call retry() after unlocking.

  /// Returns a position from which the stream can be replayed without what came before.
  Position cut();
  /// Cuts, and sends what follows to `file`, which may be null.
  Position switch_file(std::shared_ptr<LogFile> file);
  /// Cuts, and sends what follows to `feed`, which may be null.
  Position switch_feed(std::shared_ptr<Feed> feed);

  // Upkeep

  /// Whether bytes count as committed only once they are synced: `appendfsync always`.
  void sync_each_commit(bool on) { sync_each_commit_ = on; }
  /// Says whether there is a helper: a thread that calls retry() whenever await_work() returns.
  void set_helped(bool helped);
  void await_work(std::chrono::milliseconds longest);
  /// Admits no write, and answers each with `error`, until it is called with an empty one.
  void hold_writes(std::string error);
  /// Like commit(), but also completes cuts and tries again whatever has failed.
  void retry() noexcept;
  /// Syncs what has been written, oldest file first, without holding up commits. Returns false,
  /// and needs_rewrite() turns true, if the disk may not hold it all.
  bool sync() noexcept;
  /// Whether a file that has been switched from still awaits sync().
  bool has_retired_files() const;
  /// Whether the files cannot be trusted to hold the data. Writes are refused until rebase().
  bool needs_rewrite() const;
  /// Reports that a snapshot taken at the last switch_file() is safely on disk, so that earlier
  /// files no longer matter, nor do their failures.
  void rebase() noexcept;

 private:
  static constexpr Position kUnlimited = std::numeric_limits<Position>::max();
  static constexpr int kNoDatabase = -1;

  /// The records of one frame, and the switches that take effect after them.
  struct Batch {
    Buffer frame;  ///< Empty, or room for a mark followed by the records.
    int db = 0;    ///< The database selected where the records start.
    Position end = 0;
    std::optional<std::shared_ptr<LogFile>> next_file;
    std::optional<std::shared_ptr<Feed>> next_feed;
  };

  bool admit_slowly(std::size_t bytes);
  bool has_long_write() const;
  void wake_helper();
  void sync_if_each_commit() noexcept;

  // These need append_mutex_.
  Batch& seal();
  Batch& seal_for_cut();

  // These need commit_mutex_.
  void collect();
  void drain() noexcept;
  void advance_committed(Position position);
  void deliver(Batch& batch);
  bool make_room(std::size_t bytes);
  std::string file_failure() const;
  void publish();

  // Read by every command, and seldom written.
  std::atomic<bool> recording_{false};
  std::atomic<bool> halted_{false};
  std::atomic<bool> sync_each_commit_{false};
  std::atomic<std::size_t> refuse_from_{kUnlimited};  ///< Writes this large are refused at once.

  alignas(64) AdaptiveMutex append_mutex_;  ///< Taken after commit_mutex_, and never held over I/O.
  int selected_db_ = kNoDatabase;
  std::atomic<Position> appended_{0};
  Buffer pending_;
  int pending_db_ = 0;
  bool wants_file_ = false;
  bool wants_feed_ = false;
  std::vector<Batch> sealed_;

  alignas(64) std::atomic<Position> committed_{0};
  std::atomic<Position> admit_limit_{kUnlimited};

  alignas(64) mutable AdaptiveMutex commit_mutex_;  ///< Held over writes, but not over syncs.
  std::vector<Batch> unwritten_;
  Buffer spare_;
  Position written_ = 0;
  std::shared_ptr<LogFile> file_;
  std::vector<std::shared_ptr<LogFile>> retired_;  ///< Complete but not yet synced, oldest first.
  std::shared_ptr<Feed> feed_;
  std::string write_failure_;
  std::string room_failure_;
  std::size_t no_room_from_ = kUnlimited;  ///< The smallest write that room_failure_ applies to.

  std::atomic<bool> helped_{false};
  std::atomic<bool> helper_woken_{false};
  std::counting_semaphore<> helper_alarm_{0};
  AdaptiveMutex waiters_mutex_;
  std::vector<std::pair<Position, std::move_only_function<void()>>> waiters_;

  mutable AdaptiveMutex failure_mutex_;
  // Written with commit_mutex_ held too.
  std::string failure_;
  std::string hold_error_;
};

}  // namespace cardis::journal
