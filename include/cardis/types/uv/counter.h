#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>

#include "cardis/base/clock.h"
#include "cardis/base/function_ref.h"
#include "cardis/types/object.h"
#include "cardis/types/uv/bucket_index.h"
#include "cardis/types/uv/time_text.h"
#include "cardis/types/uv/zone.h"

namespace cardis::types::uv {

inline constexpr std::size_t kMaxBuckets = 1'000'000;

/// In place of a retention: keep everything.
inline constexpr Millis kForever = 0;

/// Reads a positive duration, or "none" as kForever. Throws InvalidInput.
Millis parse_retention(std::string_view text);

struct Options {
  /// Throws InvalidInput with the cause.
  void validate() const;
  /// The same for options that a user has just chosen, which must also be plausible.
  void validate_choice() const;

  Millis bucket = kDay;
  Zone zone;
  Millis retention = kForever;
  /// 10 to 18, or kExact.
  int precision = 14;
};

/// A timeline of buckets, none of them empty and no two overlapping.
///
/// Only const methods consult the clock or the time zone. They say what should change, and the
/// others are told the outcome, so the same calls give the same counter on any machine.
///
/// A clone shares the buckets, so it is quick to make, and one thread may read a counter while
/// another changes its clone.
class Counter final : public Object {
 public:
  static constexpr Kind kKind = Kind::kCounter;

  /// Throws InvalidInput if the options are not valid.
  explicit Counter(Options options);

  const Options& options() const { return options_; }
  /// All that are in memory, whether or not they have expired.
  const BucketIndex& buckets() const { return buckets_; }

  /// Null if that bucket has no data.
  const Bucket* find(Millis instant) const;
  /// The bounds of the bucket for `instant`, with data or not. Buckets keep the bounds that they
  /// were made with if the zone's rules change, and new ones fit in between.
  Interval span_at(Millis instant) const;

  // A bucket expires once all of it is older than the retention. It then counts as gone, but stays
  // in memory until drop_until() is called, and counts again if the clock is put back before that.

  /// The start of the oldest bucket, with data or not, that has not expired.
  Millis kept_from(Millis now) const;
  bool keeps(Millis instant, Millis now) const;
  /// The end of the newest bucket that has expired and is still in memory.
  std::optional<Millis> expired_until(Millis now) const;
  /// The same, but for the buckets whose expiry elapsed time has confirmed, which are safe to drop.
  std::optional<Millis> droppable_until(const Clock& clock, Millis now) const;
  /// How long a clock must have shown a time before buckets are dropped by it. Once the retention
  /// itself has elapsed, they have expired whatever the clock says.
  Millis patience() const { return std::min(options_.retention, Clock::kLongestPatience); }

  /// The end of the newest bucket that was dropped, or the start of kAllTime.
  Millis dropped_until() const { return dropped_until_; }
  /// dropped_until(), unless that is in the future and so came from a wrong clock. The counter then
  /// starts again with the present bucket.
  Millis intact_from(Millis now) const;

  /// Moves the ends that `range` shares with kAllTime in to the buckets that have data and have not
  /// expired. The result may end before it starts.
  Interval clip_to_data(Interval range, Millis now) const;

  /// Throws InvalidInput if the counter can have no more buckets.
  void check_room() const;
  /// Throws InvalidInput unless `span` is a bucket's, or there is room for a bucket there.
  void check_span(Interval span) const;

  // Each of these throws InvalidInput, having changed nothing, if its arguments do not fit.

  /// Lets `change` add to the bucket with these bounds, which it must not leave empty.
  void update(Interval span, FunctionRef<void(Bucket&)> change);
  /// Removes the buckets that touch `range`. They are returned, because freeing many takes long.
  std::unique_ptr<Counter> erase(Interval range);
  /// Removes the buckets before `instant` in the same way, and makes it dropped_until().
  std::unique_ptr<Counter> drop_until(Millis instant);
  /// Moves dropped_until() back.
  void reopen_from(Millis instant);
  void set_retention(Millis retention);

  Kind kind() const override { return kKind; }
  std::string_view type_name() const override { return "uv"; }
  std::string_view encoding() const override;
  std::size_t memory_usage() const override;
  std::unique_ptr<Object> clone() const override;

 private:
  /// The buckets that end by this instant have expired.
  Millis cutoff(Millis now) const;

  BucketIndex buckets_;
  Millis dropped_until_ = kAllTime.start;
  Options options_;
};

}  // namespace cardis::types::uv
