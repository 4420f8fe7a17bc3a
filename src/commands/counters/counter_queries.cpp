// The commands that read counters, and the two that ask the same of plain sketches.

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include "cardis/commands/counter_defaults.h"
#include "cardis/types/hll/hash.h"
#include "cardis/types/uv/calendar.h"
#include "cardis/types/uv/query.h"
#include "cardis/types/uv/range.h"
#include "commands/arguments/sketch_arguments.h"

namespace cardis::commands::counter_queries {
namespace {

namespace hll = types::hll;
namespace uv = types::uv;
using uv::Counter;

/// The counter at a key or, if the key is missing, an empty one.
class CounterOrEmpty {
 public:
  /// The empty one can be counted by `period`, whatever the default bucket is.
  CounterOrEmpty(Call& call, std::string_view key, std::optional<Millis> period = std::nullopt)
      : found_(call.find<Counter>(key)) {
    if (found_) return;
    uv::Options options = default_counter_options(call.settings);
    if (period) options.bucket = std::gcd(options.bucket, *period);
    options.retention = uv::kForever;
    options.precision = hll::kMaxPrecision;
    empty_.emplace(std::move(options));
  }

  bool exists() const { return static_cast<bool>(found_); }
  const Counter& operator*() const { return found_ ? *found_ : *empty_; }

 private:
  Found<Counter> found_;
  std::optional<Counter> empty_;
};

uv::Interval to_range(const Call& call, const Counter& counter, Args ends) {
  return uv::parse_range(ends[0], ends[1], counter.options().zone, call.txn.now());
}

uv::Interval to_buckets(const Call& call, const Counter& counter, Args ends) {
  return uv::buckets_to_count(counter, ends[0], ends[1], call.txn.now());
}

Work work_to_unite(const uv::Tally& buckets, int precision) {
  const std::size_t sketch_bytes = std::min(buckets.bytes, buckets.sketches << precision);
  const std::size_t listed_ids = (buckets.bytes - sketch_bytes) / sizeof(std::uint64_t);
  return scanning(sketch_bytes) + visiting(2 * buckets.buckets + listed_ids / 4);
}

/// Announces `passes` over the buckets of a range.
void expect_passes(Call& call, const Counter& counter, uv::Interval range, int passes = 1) {
  constexpr Work kNotWorthNarrowing = std::chrono::microseconds(100);
  const int precision = counter.options().precision;
  Work work = work_to_unite(counter.buckets().tally(), precision);
  if (work > kNotWorthNarrowing) work = work_to_unite(counter.buckets().tally(range), precision);
  call.expect_work(passes * work);
}

/// A missing key has no buckets for a range to cut through.
uv::Selection select(Call& call, const CounterOrEmpty& counter, Args ends) {
  const uv::Interval range =
      counter.exists() ? to_buckets(call, *counter, ends) : to_range(call, *counter, ends);
  expect_passes(call, *counter, range);
  return {*counter, range, call.txn.now()};
}

template <class Integer>
void write_field(Call& call, std::string_view name, Integer value) {
  call.reply.bulk(name);
  call.reply.integer(value);
}

void write_text_field(Call& call, std::string_view name, std::string_view text) {
  call.reply.bulk(name);
  call.reply.bulk(text);
}

void write_time_field(Call& call, std::string_view name, std::optional<Millis> time) {
  call.reply.bulk(name);
  time ? call.reply.integer(*time) : call.reply.null();
}

void write_exact_field(Call& call, bool exact) {
  call.reply.bulk("exact");
  call.reply.boolean(exact);
}

void write_estimate_fields(Call& call, const uv::Estimate& estimate) {
  write_field(call, "count", estimate.count);
  write_field(call, "low", estimate.low);
  write_field(call, "high", estimate.high);
}

void reply_with_overlap(Call& call, const uv::Overlap& overlap) {
  call.reply.map(10);
  write_field(call, "a", overlap.a);
  write_field(call, "b", overlap.b);
  write_field(call, "union", overlap.either());
  write_field(call, "both", overlap.both.count);
  write_field(call, "both_low", overlap.both.low);
  write_field(call, "both_high", overlap.both.high);
  write_field(call, "only_a", overlap.only_a());
  write_field(call, "only_b", overlap.only_b());
  call.reply.bulk("jaccard");
  call.reply.real(overlap.jaccard());
  write_exact_field(call, overlap.both.exact);
}

/// Takes an optional WITHINFO as the last argument.
void reply_with_count(Call& call, const uv::Selection& selection, std::size_t keys_found) {
  const bool with_info = call.args.eat("withinfo");
  call.args.expect_end();
  if (!with_info) return call.reply.integer(selection.count());
  const uv::Estimate estimate = selection.estimate();
  const std::optional<uv::Interval> extent = selection.extent();
  call.reply.map(9);
  write_estimate_fields(call, estimate);
  write_exact_field(call, estimate.exact);
  write_field(call, "buckets", selection.buckets());
  write_field(call, "buckets_with_data", selection.buckets_with_data());
  write_time_field(call, "from", extent.transform([](uv::Interval range) { return range.start; }));
  write_time_field(call, "to", extent.transform([](uv::Interval range) { return range.end - 1; }));
  write_field(call, "keys", keys_found);
}

void uv_count(Call& call) {
  const CounterOrEmpty counter(call, call.args.take());
  reply_with_count(call, select(call, counter, call.args.take(2)), counter.exists() ? 1 : 0);
}

void uv_union(Call& call) {
  const std::int64_t key_count = call.args.take_integer();
  if (key_count <= 0) throw CommandError("ERR numkeys should be greater than 0");
  const Args named = call.args.take(static_cast<std::size_t>(key_count));
  const Args ends = call.args.take(2);
  call.expect_work(visiting(10 * named.size()));
  std::vector<std::string_view> keys(named.begin(), named.end());
  std::ranges::sort(keys);
  keys.erase(std::ranges::unique(keys).begin(), keys.end());

  std::optional<uv::Selection> selection;
  std::size_t keys_found = 0;
  for (const std::string_view key : keys) {
    const Found<Counter> counter = call.find<Counter>(key);
    if (!counter) continue;
    ++keys_found;
    const uv::Interval range = to_buckets(call, *counter, ends);
    expect_passes(call, *counter, range);
    if (selection) {
      selection->add(*counter, range);
    } else {
      selection.emplace(*counter, range, call.txn.now());
    }
  }
  if (selection) return reply_with_count(call, *selection, keys_found);
  const CounterOrEmpty missing(call, keys[0]);
  reply_with_count(call, select(call, missing, ends), 0);
}

Millis take_period(Call& call) {
  if (call.args.eat("hour")) return uv::kHour;
  if (call.args.eat("day")) return uv::kDay;
  if (call.args.eat("week")) return uv::kWeek;
  if (call.args.eat("month")) return uv::kMonth;
  throw CommandError("ERR BY must be hour, day, week or month");
}

std::size_t take_window(Call& call) {
  const auto window = static_cast<std::size_t>(call.args.take_integer());
  if (window >= 1 && window <= uv::kMaxWindow) return window;
  throw CommandError("ERR WINDOW must be from 1 to " + std::to_string(uv::kMaxWindow));
}

void expect_series(Call& call, const Counter& counter, uv::Interval range, Millis step,
                   std::size_t window) {
  constexpr int kPassesPerBucket = 4;
  const uv::Interval shown = counter.clip_to_data(range, call.txn.now());
  const Millis reach = step * static_cast<Millis>(window);
  const auto points = static_cast<std::size_t>(std::max<Millis>(shown.end - shown.start, 0) / step);
  call.expect_work(visiting(10 * (std::min(points, uv::kMaxPoints) + window)));
  expect_passes(call, counter, {shown.start - reach, shown.end + step}, kPassesPerBucket);
}

void uv_series(Call& call) {
  const std::string_view key = call.args.take();
  const Args ends = call.args.take(2);
  std::optional<Millis> period;
  std::size_t window = 1;
  bool with_info = false;
  while (!call.args.empty()) {
    if (call.args.eat("by")) {
      period = take_period(call);
    } else if (call.args.eat("window")) {
      window = take_window(call);
    } else if (call.args.eat("withinfo")) {
      with_info = true;
    } else {
      throw syntax_error();
    }
  }

  const CounterOrEmpty counter(call, key, period);
  const uv::Options& options = (*counter).options();
  const uv::Interval range = to_range(call, *counter, ends);
  const Millis step = period.value_or(options.bucket);
  expect_series(call, *counter, range, step, window);
  const auto points = uv::series(*counter, range, step, window, call.txn.now());
  call.reply.array(points.size());
  for (const uv::SeriesPoint& point : points) {
    call.reply.array(with_info ? 4 : 2);
    call.reply.integer(point.start);
    call.reply.integer(point.count);
    if (!with_info) continue;
    const auto estimate = point.exact ? uv::Estimate::exactly(point.count)
                                      : uv::Estimate::of_sketch(point.count, options.precision);
    call.reply.integer(estimate.low);
    call.reply.integer(estimate.high);
  }
}

void uv_overlap(Call& call) {
  const CounterOrEmpty a(call, call.args.take());
  const uv::Selection in_a = select(call, a, call.args.take(2));
  const CounterOrEmpty b(call, call.args.take());
  const uv::Selection in_b = select(call, b, call.args.take(2));
  if (a.exists() && b.exists()) return reply_with_overlap(call, in_a.overlap(in_b));
  reply_with_overlap(
      call, {in_a.count(), in_b.count(),
             in_a.is_exact() && in_b.is_exact() ? uv::Estimate::exactly(0) : uv::Estimate{}});
}

void uv_export(Call& call) {
  const CounterOrEmpty counter(call, call.args.take());
  const uv::Selection selection = select(call, counter, call.args.take(2));
  const std::string_view destination = call.args.take();
  find_sketch(call, destination);  // only a sketch may be replaced
  const hll::Registers registers = selection.redis_registers();
  hll::SparseLimit limit(call.settings.hll_sparse_max_bytes);
  const auto sketch = call.create<types::String>(destination, hll::encode(registers, limit));
  call.log_as({"SET", destination, sketch->view()});
  call.reply.ok();
}

void uv_info(Call& call) {
  const Found<Counter> counter = call.find<Counter>(call.args.take());
  if (!counter) throw CommandError("ERR no such key");
  const uv::Options& options = counter->options();
  const Millis kept_from = counter->kept_from(call.txn.now());
  const uv::Tally kept = counter->buckets().tally({kept_from, uv::kAllTime.end});
  const auto start_of = [&](const uv::Bucket* bucket) {
    return kept.buckets == 0 ? std::nullopt : std::optional(bucket->span().start);
  };

  call.reply.map(11);
  write_text_field(call, "bucket", uv::format_duration(options.bucket));
  write_text_field(call, "tz", options.zone.name());
  write_text_field(
      call, "retention",
      options.retention == uv::kForever ? "none" : uv::format_duration(options.retention));
  write_field(call, "precision", options.precision);
  write_exact_field(call, options.precision == uv::kExact);
  write_field(call, "buckets", kept.buckets);
  write_field(call, "sketch_buckets", kept.sketches);
  write_time_field(call, "first", start_of(counter->buckets().after(kept_from - 1)));
  write_time_field(call, "last", start_of(counter->buckets().newest()));
  write_time_field(call, "kept_from",
                   kept_from == uv::kAllTime.start ? std::nullopt : std::optional(kept_from));
  write_field(call, "memory", counter->memory_usage());
}

void pfbounds(Call& call) {
  hll::Union merged;
  add_to_union(call, call.args.take_rest(), merged);
  call.reply.map(3);
  write_estimate_fields(call, uv::Estimate::of_sketch(merged.count(), hll::kRedisPrecision));
}

void pfoverlap(Call& call) {
  hll::Union a;
  hll::Union b;
  add_to_union(call, call.args.take(1), a);
  add_to_union(call, call.args.take(1), b);
  reply_with_overlap(call,
                     uv::estimate_overlap({a.registers(), a.count()}, {b.registers(), b.count()}));
}

constexpr Command kCounterRows[] = {
    {"uv.count", -4, kReadOnly, reads(1), uv_count, "key from to [WITHINFO]",
     "Counts the distinct ids in a time range."},
    {"uv.union", -5, kReadOnly, reads(2, kCounted), uv_union,
     "numkeys key [key ...] from to [WITHINFO]",
     "Counts the distinct ids that several counters saw between them in a time range."},
    {"uv.series", -4, kReadOnly, reads(1), uv_series,
     "key from to [BY <HOUR | DAY | WEEK | MONTH>] [WINDOW periods] [WITHINFO]",
     "Counts the distinct ids in each period of a time range, or in a window that ends there."},
    {"uv.overlap", 7, kReadOnly, reads(1, 4, 3), uv_overlap, "key-a from-a to-a key-b from-b to-b",
     "Counts the ids that two time ranges share, and those that each has alone."},
    {"uv.export", 5, kWrite | kDenyOom, reads(1) + replaces(4), uv_export, "key from to destkey",
     "Stores an ordinary sketch of a time range, in a new key or in place of another sketch."},
    {"uv.info", 2, kReadOnly, reads(1), uv_info, "key",
     "Describes a counter's options, buckets and memory."},
};

constexpr Command kSketchRows[] = {
    {"pfbounds", -2, kReadOnly, reads(1, kLast), pfbounds, "key [key ...]",
     "Gives PFCOUNT's estimate with a 95% interval."},
    {"pfoverlap", 3, kReadOnly, reads(1, 2), pfoverlap, "key-a key-b",
     "Estimates the ids that two sketches share, and those that each has alone."},
};

}  // namespace

Family family() { return {"uv", kCounterRows}; }
Family sketch_family() { return {"hyperloglog", kSketchRows}; }

}  // namespace cardis::commands::counter_queries
