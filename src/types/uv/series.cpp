#include <algorithm>
#include <deque>
#include <format>
#include <utility>

#include "cardis/base/error.h"
#include "cardis/types/uv/calendar.h"
#include "cardis/types/uv/query.h"
#include "types/uv/unions.h"

namespace cardis::types::uv {
namespace {

/// A run of this many empty points may be left out of a series that is otherwise too long.
constexpr Millis kLongGap = 1000;

/// The bounds of the periods that touch `range`, of which there may be `room`, and of the `lead_in`
/// periods before them.
std::deque<Millis> period_bounds(const Calendar& calendar, Interval range, std::size_t room,
                                 std::size_t lead_in) {
  std::deque<Millis> bounds = {calendar.period_at(range.start).start};
  while (bounds.back() < range.end) {
    if (bounds.size() > room) {
      throw InvalidInput(std::format(
          "the series would have more than {} points: use a shorter range or a longer BY",
          kMaxPoints));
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
    while (next_sketch < covered.stop && buckets[next_sketch]->is_exact()) ++next_sketch;
    points[i].exact = next_sketch == covered.stop;
    if (covered.first == covered.stop) continue;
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

/// The parts of `range` that are left when its long gaps are taken out. Each keeps the periods
/// whose windows reach back to its data.
std::vector<Interval> without_long_gaps(const Counter& counter, Interval range, Millis period,
                                        std::size_t window) {
  const Calendar calendar(counter.options().zone, period);
  const auto reach = static_cast<Millis>(window) - 1;
  std::vector<Interval> parts = {{range.start, range.start + 1}};
  const auto take_in = [&](Interval span) {
    Interval& last = parts.back();
    if (span.start - last.end < (reach + kLongGap) * period) {
      last.end = span.end;
      return;
    }
    last.end = calendar.period_at(last.end - 1).end;
    for (Millis step = 0; step < reach; ++step) last.end = calendar.period_at(last.end).end;
    parts.push_back(span);
  };
  counter.buckets().for_each(range, [&](const Bucket& bucket) {
    // With more parts than this the series is too long anyway, so the rest need not be cut up.
    if (parts.size() * window <= kMaxPoints) take_in(bucket.span());
  });
  take_in({range.end - 1, range.end});
  return parts;
}

/// Appends a point for each period of `bounds` but the first `window` - 1.
void append_points(std::vector<SeriesPoint>& points, const Counter& counter,
                   const std::deque<Millis>& bounds, std::size_t window) {
  const std::size_t first = points.size();
  for (std::size_t i = window; i < bounds.size(); ++i) points.push_back({bounds[i - 1], 0, true});
  std::vector<const Bucket*> buckets;
  counter.buckets().for_each({bounds.front(), bounds.back()},
                             [&](const Bucket& bucket) { buckets.push_back(&bucket); });
  count_points(std::span(points).subspan(first), buckets, buckets_before(bounds, buckets), window,
               counter.options().precision);
}

}  // namespace

std::vector<SeriesPoint> series(const Counter& counter, Interval range, Millis period,
                                std::size_t window, Millis now) {
  const Options& options = counter.options();
  if (period % options.bucket != 0) {
    throw InvalidInput(std::format("BY is {} the counter's bucket of {}",
                                   period < options.bucket ? "finer than" : "not a multiple of",
                                   format_duration(options.bucket)));
  }
  const bool from_oldest = range.start == kAllTime.start;
  const bool is_open = from_oldest || range.end == kAllTime.end;
  require_kept(counter, range, now);
  range = counter.clip_to_data(range, now);
  if (range.end <= range.start) return {};

  const bool is_too_long =
      std::cmp_greater_equal((range.end - range.start) / period + 2, kMaxPoints);
  const std::vector<Interval> parts = is_open && is_too_long
                                          ? without_long_gaps(counter, range, period, window)
                                          : std::vector{range};
  const Calendar calendar(options.zone, period);
  const Millis lost_until = counter.expired_until(now).value_or(counter.intact_from(now));
  std::vector<SeriesPoint> points;
  for (const Interval part : parts) {
    std::deque<Millis> bounds =
        period_bounds(calendar, part, kMaxPoints - points.size(), window - 1);
    if (!from_oldest) {
      require_kept(counter, std::max(bounds.front(), kAllTime.start), now,
                   "the first point's period or WINDOW starts before");
    } else if (lost_until != kAllTime.start) {
      // Leave out the points that retention has taken something from.
      while (bounds.size() > window && bounds.front() < lost_until) bounds.pop_front();
    }
    append_points(points, counter, bounds, window);
  }
  return points;
}

}  // namespace cardis::types::uv
