#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "cardis/engine/instance.h"
#include "cardis/persistence/stream_source.h"
#include "cardis/replication/status.h"
#include "replication/backlog.h"

namespace cardis::replication {

/// The stream of writes that led to this server's data: its ids, its offset and its backlog.
/// Two servers at the same Point hold the same data, so whenever that stops being certain the
/// stream gets a new id. Thread-safe.
class History final : public persistence::StreamSource {
 public:
  /// Goes on from `loaded`, where the data stood when it was put on disk. The instance must not be
  /// serving yet.
  History(engine::Instance& instance, const std::optional<journal::StreamPosition>& loaded);
  History(const History&) = delete;
  ~History() override;

  Backlog& backlog() { return *backlog_; }
  HistoryStatus status() const;

  [[nodiscard]] std::unique_lock<std::mutex> freeze() override {
    return std::unique_lock(freeze_mutex_);
  }
  std::optional<journal::StreamPosition> position() override;

  // For senders.

  /// The stream from a point on.
  struct Tap {
    Point point;
    /// The database that is selected there.
    int db = 0;
    std::unique_ptr<Backlog::Reader> reader;
  };
  /// Throws Refusal if no replica may be served now.
  void check_available() const;
  /// Nothing if the stream did not pass `point`, or its bytes are gone. A replica that lacks
  /// Cardis's types must also be past all that note_own_write() was given.
  std::optional<Tap> tap_at(const Point& point, bool has_own_types);
  /// The stream after a snapshot. Call it at the instant, frozen.
  Tap tap_at_instant();
  void note_own_write(Offset end);

  // For the follower.

  /// Makes clients read-only, and takes the stream from a primary from now on.
  void follow();
  /// Lets clients write, in a new stream that continues the one so far.
  void lead();
  /// Where to ask a primary to resume, if anywhere.
  std::optional<Point> resume_point() const;
  /// The database that is selected there.
  int applied_db() const;
  /// The data was replaced by a primary's snapshot. Call it with every stripe locked.
  void restart(const Point& point, int db);
  /// The primary resumed, under this id.
  void continue_as(const std::string& id);
  void set_link_up(bool up);
  /// This many more bytes were applied, and will be appended to the backlog. Call it frozen.
  void note_applied(std::size_t bytes, int db);
  /// The data lacks something of the stream, so that others must not be given the two as a pair.
  void note_skipping();
  /// The data no longer matches any point of the stream.
  void forget();

 private:
  void go_on_from(const journal::StreamPosition& loaded);
  journal::StreamPosition cut_stream();
  void start_new_stream(std::string id, bool continues);
  void attach_to_journal();

  engine::Instance& instance_;
  const std::shared_ptr<Backlog> backlog_ = std::make_shared<Backlog>();
  config::Config::Subscription subscription_;
  std::mutex freeze_mutex_;

  mutable std::mutex mutex_;
  std::string id_;
  std::optional<Point> fork_;
  /// Whether the backlog's end describes the data. A primary starts on that for its first replica.
  bool active_ = false;
  Offset last_own_write_ = 0;

  bool following_ = false;
  bool link_up_ = false;
  bool has_skipped_ = false;
  Offset applied_ = 0;
  int applied_db_ = 0;
};

}  // namespace cardis::replication
