#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "cardis/types/hll/sketch.h"
#include "cardis/types/uv/counter.h"
#include "cardis/types/uv/estimate.h"

/// Questions about counters. A range takes every bucket that it touches. It may start at the start
/// of kAllTime, for all that is kept of it; any other start must be kept. Everything here throws
/// InvalidInput, with the cause, rather than give a misleading answer.
namespace cardis::types::uv {

inline constexpr std::size_t kMaxPoints = 100'000;
inline constexpr std::size_t kMaxWindow = 100'000;

/// The buckets with data in a range of one or more counters, which must not change meanwhile.
/// Ranges are whole buckets, as range.h gives them.
class Selection {
 public:
  Selection(const Counter& counter, Interval range, Millis now);

  /// Takes in another counter's range, which must be the same.
  void add(const Counter& counter, Interval range);

  /// The instants covered. An open end stops at the data, so without data there may be none.
  std::optional<Interval> extent() const;
  /// How many buckets the counters have in the range. Open ends stop at the data of each.
  std::int64_t buckets() const;
  std::size_t buckets_with_data() const { return buckets_.size(); }

  /// Whether none of the buckets is a sketch.
  bool is_exact() const;
  /// The number of distinct ids alone, without the cost of an interval.
  std::uint64_t count() const;
  Estimate estimate() const;
  Overlap overlap(const Selection& other) const;
  /// The registers that PFADD of the same ids would have left.
  hll::Registers redis_registers() const;

 private:
  std::vector<const Bucket*> buckets_;
  std::vector<const Counter*> counters_;
  Interval range_;
  /// The lowest among the counters.
  int precision_;
  Millis now_;
};

struct SeriesPoint {
  Millis start;
  std::uint64_t count;
  bool exact;
};

/// A point for each whole period that touches `range`, counting the ids in it and the `window` - 1
/// periods before it. `period` is a length for Calendar. Open ends stop at the data. If
/// that makes too many points, long runs of empty ones are left out.
std::vector<SeriesPoint> series(const Counter& counter, Interval range, Millis period,
                                std::size_t window, Millis now);

/// Throws unless the counter keeps `instant`. The message starts with `subject`.
void require_kept(const Counter& counter, Millis instant, Millis now, const char* subject);
/// Throws unless the counter keeps the start of `range` or, if that is open, its end.
void require_kept(const Counter& counter, Interval range, Millis now);

}  // namespace cardis::types::uv
