#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "cardis/base/function_ref.h"
#include "cardis/types/object.h"
#include "cardis/types/uv/bucket.h"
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
class Counter final : public Object {
 public:
  static constexpr Kind kKind = Kind::kCounter;

  /// Throws InvalidInput if the options are not valid.
  explicit Counter(Options options);

  const Options& options() const { return options_; }
  /// Null if there are no buckets.
  const Bucket* oldest() const { return buckets_.empty() ? nullptr : &buckets_.rbegin()->second; }
  const Bucket* newest() const { return buckets_.empty() ? nullptr : &buckets_.begin()->second; }

  /// Null if that bucket has no data.
  const Bucket* find(Millis instant) const;
  /// The bounds of the bucket for `instant`, with data or not. Buckets keep the bounds that they
  /// were made with if the zone's rules change, and new ones fit in between.
  Interval span_at(Millis instant) const;
  /// Appends the buckets that touch `range`, oldest first, whether or not they have expired.
  void collect(Interval range, std::vector<const Bucket*>& out) const;

  // A bucket expires once all of it is older than the retention. It then counts as gone, although
  // it stays in memory until drop_until() is called.

  /// The start of the oldest bucket, with data or not, that has not expired.
  Millis kept_from(Millis now) const;
  bool keeps(Millis instant, Millis now) const;
  /// The end of the newest bucket that has expired and is still in memory.
  std::optional<Millis> expired_until(Millis now) const;
  /// The end of the newest bucket that was dropped, or the start of kAllTime.
  Millis dropped_until() const { return dropped_until_; }

  /// Moves the ends that `range` shares with kAllTime in to the buckets that have data and have not
  /// expired. The result may end before it starts.
  Interval clip_to_data(Interval range, Millis now) const;

  /// Throws InvalidInput unless `span` is a bucket's, or there is room for a bucket there.
  void check_span(Interval span) const;

  // Each of these throws InvalidInput, having changed nothing, if its arguments do not fit.

  /// Lets `change` add to the bucket with these bounds, which it must not leave empty.
  void update(Interval span, FunctionRef<void(Bucket&)> change);
  /// Removes the buckets that touch `range`.
  void erase(Interval range);
  void drop_until(Millis instant);
  void set_retention(Millis retention);

  Kind kind() const override { return kKind; }
  std::string_view type_name() const override { return "uv"; }
  std::string_view encoding() const override;
  std::size_t memory_usage() const override;
  std::unique_ptr<Object> clone() const override;

 private:
  /// By start, newest first, since that one is both the quickest to reach and the most used.
  using Buckets = std::map<Millis, Bucket, std::greater<>>;

  /// The newest bucket that starts no later than `instant`.
  Buckets::const_iterator at_or_before(Millis instant) const;
  /// The buckets that touch `range`, newest first.
  std::pair<Buckets::const_iterator, Buckets::const_iterator> touching(Interval range) const;
  /// The buckets that end by this instant have expired.
  Millis cutoff(Millis now) const;

  Buckets buckets_;
  Millis dropped_until_ = kAllTime.start;
  /// Spares each add a visit to the oldest bucket.
  Millis oldest_end_ = kAllTime.end;
  std::size_t content_bytes_ = 0;
  Options options_;
};

}  // namespace cardis::types::uv
