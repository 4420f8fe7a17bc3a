#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "cardis/base/buffer.h"
#include "cardis/journal/journal.h"
#include "cardis/replication/status.h"

namespace cardis::replication {

/// The latest bytes of the stream, held once for all replicas. Thread-safe.
class Backlog final : public journal::Feed {
  static constexpr Offset kBlockSize = 256 * 1024;
  /// A Buffer holds the bytes, so that they count as used memory.
  struct Block {
    Buffer storage;
    char* const bytes = storage.prepare(kBlockSize);
  };

 public:
  /// Keeps the bytes that it has yet to read in the backlog, until it falls too far behind.
  class Reader {
   public:
    /// Starts closed if the bytes at `from` are gone. `from` may lie ahead of the end.
    Reader(Backlog& backlog, Offset from);
    Reader(const Reader&) = delete;
    ~Reader();

    /// Returns bytes that last until the next call. If there are none yet, `wake` is called once,
    /// on any thread, when there may be. Throws LinkError once it is closed.
    std::string_view next(std::function<void()> wake = {});
    /// Why it is closed; empty if it is not.
    std::string failure() const;

   private:
    friend class Backlog;

    Backlog& backlog_;
    Offset position_;
    std::shared_ptr<const Block> block_;
    std::string failure_;
    std::function<void()> wake_;
  };

  /// The last `kept` bytes stay for replicas that reconnect, and `most_unread` for slow readers.
  void set_limits(std::size_t kept, std::size_t most_unread);
  Offset start() const;
  Offset end() const;

  void append(std::string_view bytes);
  /// Closes the readers, and goes on empty from `offset`.
  void restart(Offset offset);
  void close_readers(std::string_view reason);

  // On a primary, the stream is the journal's records with other commands put between them.

  /// Takes the records after `position`, where the journal was switched to this feed.
  void attach(journal::Position position);
  void detach();
  void receive(std::string_view records, journal::Position end) noexcept override;
  /// An offset by which the stream holds the journal up to `position`. It is exact for a position
  /// that has not been received yet, or is the last that was. Unless attached, it is the end.
  Offset offset_of(journal::Position position);
  /// Adds commands once the journal has been received up to `after`. Fails unless attached.
  bool interject(std::string_view commands, journal::Position after = 0);

 private:
  // These need the mutex.
  void store(std::string_view bytes);
  void trim();
  void wake_readers();
  void close_all(std::string_view reason);

  mutable std::mutex mutex_;
  std::deque<std::shared_ptr<Block>> blocks_;
  Offset first_block_at_ = 0;
  Offset start_ = 0;
  Offset end_ = 0;
  std::size_t kept_ = 0;
  std::size_t most_unread_ = 0;
  /// Those that are open.
  std::vector<Reader*> readers_;

  bool attached_ = false;
  journal::Position received_ = 0;
  /// Commands to interject wait until this much is received, so that offset_of() stays true.
  journal::Position fence_ = 0;
  std::string deferred_;
};

}  // namespace cardis::replication
