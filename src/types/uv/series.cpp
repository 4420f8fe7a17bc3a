#include <algorithm>
#include <deque>
#include <string>

#include "cardis/base/error.h"
#include "cardis/types/uv/calendar.h"
#include "cardis/types/uv/query.h"
#include "types/uv/unions.h"

namespace cardis::types::uv {
namespace {

/// The bounds of the periods that touch `range` and of the `lead_in` periods before them.
std::deque<Millis> period_bounds(const Calendar& calendar, Interval range, std::size_t lead_in) {
  std::deque<Millis> bounds = {calendar.period_at(range.start).start};
  while (bounds.back() < range.end) {
    if (bounds.size() > kMaxPoints) {
      throw InvalidInput("the series would have more than " + std::to_string(kMaxPoints) +
                         " points: use a shorter range or a longer BY");
    }
    bounds.push_back(calendar.period_at(bounds.back()).end);
  }
  for (; lead_in > 0; --lead_in) bounds.push_front(calendar.period_at(bounds.front() - 1).start);
  return bounds;
}

/// For each bound, how many of the buckets come before it. A bucket goes by its middle, in case
/// the zone's rules have moved the bounds since it was made.
std::vector<std::size_t> buckets_before(const std::deque<Millis>& bounds, BucketList buckets) {
  std::vector<std::size_t> counts;
  std::size_t count = 0;
  for (const Millis bound : bounds) {
    while (count < buckets.size() &&
           buckets[count]->span().start + buckets[count]->span().end < 2 * bound) {
      ++count;
    }
    counts.push_back(count);
  }
  return counts;
}

/// The points that are counted one way. Neighbours with the same buckets are counted once.
class PointGroup {
 public:
  void add(SeriesPoint& point, Window window) {
    if (windows_.empty() || windows_.back() != window) windows_.push_back(window);
    members_.emplace_back(&point, windows_.size() - 1);
  }

  template <class CountWindows>
  void count(CountWindows count_windows) const {
    if (windows_.empty()) return;
    const std::vector<std::uint64_t> counts = count_windows(windows_);
    for (const auto& [point, window] : members_) point->count = counts[window];
  }

 private:
  std::vector<Window> windows_;
  std::vector<std::pair<SeriesPoint*, std::size_t>> members_;
};

/// Point i covers the buckets from edges[i] up to edges[i + window].
void count_points(std::span<SeriesPoint> points, BucketList buckets,
                  std::span<const std::size_t> edges, std::size_t window, int precision) {
  PointGroup exact;
  PointGroup approximate;
  std::size_t next_sketch = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const Window covered{edges[i], edges[i + window]};
    next_sketch = std::max(next_sketch, covered.first);
    while (next_sketch < covered.stop && !buckets[next_sketch]->sketch()) ++next_sketch;
    points[i].exact = next_sketch == covered.stop;
    if (covered.first != covered.stop)
      (points[i].exact ? exact : approximate).add(points[i], covered);
  }
  exact.count([&](std::span<const Window> windows) {
    return precision == kExact ? count_number_windows(buckets, windows)
                               : count_hash_windows(buckets, windows);
  });
  approximate.count([&](std::span<const Window> windows) {
    return count_sketch_windows(buckets, windows, precision);
  });
}

}  // namespace

std::vector<SeriesPoint> series(const Counter& counter, Interval range, Millis period,
                                std::size_t window, Millis now) {
  const Options& options = counter.options();
  if (period % options.bucket != 0) {
    throw InvalidInput(std::string("BY is ") +
                       (period < options.bucket ? "finer than" : "not a multiple of") +
                       " the counter's bucket of " + format_duration(options.bucket));
  }
  const bool from_oldest = range.start == kAllTime.start;
  require_kept(counter, range, now);
  range = counter.clip_to_data(range, now);
  if (range.end <= range.start) return {};

  std::deque<Millis> bounds = period_bounds(Calendar(options.zone, period), range, window - 1);
  const Millis lost_until = counter.expired_until(now).value_or(counter.dropped_until());
  if (!from_oldest) {
    require_kept(counter, std::max(bounds.front(), kAllTime.start), now,
                 "the first point's period or WINDOW starts before");
  } else if (lost_until != kAllTime.start) {
    // Leave out the points that retention has taken something from.
    while (bounds.size() > window && bounds.front() < lost_until) bounds.pop_front();
  }

  std::vector<SeriesPoint> points;
  for (std::size_t i = window; i < bounds.size(); ++i) points.push_back({bounds[i - 1], 0, true});
  std::vector<const Bucket*> buckets;
  counter.collect({bounds.front(), bounds.back()}, buckets);
  count_points(points, buckets, buckets_before(bounds, buckets), window, options.precision);
  return points;
}

}  // namespace cardis::types::uv
