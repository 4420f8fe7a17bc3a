#include <algorithm>
#include <map>
#include <string>
#include <tuple>

#include "cardis/base/error.h"
#include "cardis/types/hll/hash.h"
#include "cardis/types/uv/calendar.h"
#include "cardis/types/uv/query.h"
#include "types/uv/unions.h"

namespace cardis::types::uv {
namespace {

int common_precision(int a, int b) {
  if ((a == kExact) != (b == kExact)) {
    throw InvalidInput(
        "EXACT and approximate counters cannot be combined, as their ids may mean different "
        "things");
  }
  return std::min(a, b);
}

void require_lined_up(Interval a, Interval b) {
  if (a == b) return;
  const bool at_start = a.start != b.start;
  throw InvalidInput(std::string("the counters' buckets do not line up over the range: it ") +
                     (at_start ? "starts at " : "ends at ") +
                     format_time(at_start ? a.start : a.end, Zone()) + " in one and at " +
                     format_time(at_start ? b.start : b.end, Zone()) + " in another");
}

SketchUnion sketch_of(BucketList buckets, int precision) {
  SketchUnion sketch(precision);
  sketch.add(buckets);
  return sketch;
}

NumberUnion numbers_of(BucketList buckets) {
  NumberUnion numbers;
  numbers.add(buckets);
  return numbers;
}

}  // namespace

void require_kept(const Counter& counter, Millis instant, Millis now, const char* subject) {
  if (counter.keeps(instant, now)) return;
  throw InvalidInput(std::string(subject) + " retention, which keeps data from " +
                     format_time(counter.kept_from(now), counter.options().zone));
}

void require_kept(const Counter& counter, Interval range, Millis now) {
  if (range.start != kAllTime.start) {
    require_kept(counter, range.start, now, "the range starts before");
  } else {
    require_kept(counter, range.end - 1, now, "the range ends before");
  }
}

Selection::Selection(const Counter& counter, Interval range, Millis now)
    : range_(range), precision_(counter.options().precision), now_(now) {
  buckets_.reserve(32);
  add(counter, range);
}

void Selection::add(const Counter& counter, Interval range) {
  precision_ = common_precision(precision_, counter.options().precision);
  require_kept(counter, range, now_);
  require_lined_up(range_, range);
  if (range.start == kAllTime.start) range.start = counter.kept_from(now_);
  counters_.push_back(&counter);
  counter.buckets().for_each(range, [&](const Bucket& bucket) { buckets_.push_back(&bucket); });
}

std::optional<Interval> Selection::extent() const {
  Interval extent{kAllTime.end, kAllTime.start};
  for (const Counter* counter : counters_) {
    const Interval clipped = counter->clip_to_data(range_, now_);
    if (clipped.end <= clipped.start) continue;
    extent = {std::min(extent.start, clipped.start), std::max(extent.end, clipped.end)};
  }
  return extent.start < extent.end ? std::optional(extent) : std::nullopt;
}

std::int64_t Selection::buckets() const {
  // Walking a calendar through centuries takes milliseconds, and most counters share theirs.
  std::map<std::tuple<std::string_view, Millis, Millis, Millis>, std::int64_t> walked;
  std::int64_t count = 0;
  for (const Counter* counter : counters_) {
    const Options& options = counter->options();
    const Interval clipped = counter->clip_to_data(range_, now_);
    const auto [walk, is_new] =
        walked.try_emplace({options.zone.name(), options.bucket, clipped.start, clipped.end});
    if (is_new) walk->second = Calendar(options.zone, options.bucket).count_periods(clipped);
    count += walk->second;
  }
  return count;
}

bool Selection::is_exact() const { return std::ranges::all_of(buckets_, &Bucket::is_exact); }

std::uint64_t Selection::count() const {
  if (buckets_.empty()) return 0;
  if (precision_ == kExact) {
    return buckets_.size() == 1 ? buckets_[0]->numbers()->size() : numbers_of(buckets_).count();
  }
  return is_exact() ? count_hashes(buckets_) : sketch_of(buckets_, precision_).count();
}

Estimate Selection::estimate() const {
  return is_exact() ? Estimate::exactly(count()) : Estimate::of_sketch(count(), precision_);
}

Overlap Selection::overlap(const Selection& other) const {
  const int precision = common_precision(precision_, other.precision_);
  if (precision == kExact) {
    const NumberUnion a = numbers_of(buckets_);
    const NumberUnion b = numbers_of(other.buckets_);
    return {a.count(), b.count(), Estimate::exactly(a.ids().intersection_size(b.ids()))};
  }
  if (is_exact() && other.is_exact()) {
    std::vector<const Bucket*> all = buckets_;
    all.append_range(other.buckets_);
    const std::uint64_t a = count();
    const std::uint64_t b = other.count();
    return {a, b, Estimate::exactly(a + b - count_hashes(all))};
  }
  const SketchUnion a = sketch_of(buckets_, precision);
  const SketchUnion b = sketch_of(other.buckets_, precision);
  return estimate_overlap({a.registers(), is_exact() ? count() : a.count()},
                          {b.registers(), other.is_exact() ? other.count() : b.count()});
}

hll::Registers Selection::redis_registers() const {
  hll::Registers registers{};
  if (precision_ == kExact) {
    numbers_of(buckets_).ids().for_each([&](std::uint64_t id) {
      const hll::Slot slot = hll::slot_of(hll::hash(std::to_string(id)));
      registers[slot.index] = std::max(registers[slot.index], slot.rank);
    });
  } else if (precision_ >= hll::kRedisPrecision) {
    fold_registers(registers, sketch_of(buckets_, precision_).registers());
  } else {
    throw InvalidInput("a Redis sketch has precision 14, and this counter has only " +
                       std::to_string(precision_));
  }
  return registers;
}

}  // namespace cardis::types::uv
