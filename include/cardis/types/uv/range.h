#pragma once

#include <string_view>

#include "cardis/types/uv/counter.h"

/// From the times that users write to a counter's buckets. Nothing is known about the inside of a
/// bucket, so these throw InvalidInput, with the cure, rather than take more than was asked for.
namespace cardis::types::uv {

/// The bounds of the buckets that a range covers. Open ends stay at those of kAllTime.
///
/// Each end must be at the edge of a bucket, or a whole number of buckets from now. The range may
/// also stop at the present, and a bucket's start at both ends stands for that bucket.
Interval whole_buckets(const Counter& counter, std::string_view from, std::string_view to,
                       Millis now);

/// The same, except that any instant at both ends stands for the bucket that holds it.
Interval buckets_to_count(const Counter& counter, std::string_view from, std::string_view to,
                          Millis now);

/// An instant in the bucket that takes an event of this time. A date must be one bucket.
Millis event_instant(const Counter& counter, std::string_view time, Millis now);

}  // namespace cardis::types::uv
