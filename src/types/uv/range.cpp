#include "cardis/types/uv/range.h"

#include <format>
#include <numeric>
#include <optional>

#include "cardis/base/error.h"
#include "cardis/types/uv/calendar.h"

namespace cardis::types::uv {
namespace {

/// How far the present, as a client sends it, may be from the server's.
constexpr Millis kClientClockSlack = 10 * kSecond;

/// Without its zone's rules, a counter knows only the buckets that have data.
Interval bucket_around(const Counter& counter, Millis instant) {
  const bool is_known = counter.options().zone.is_known() || counter.find(instant);
  return is_known ? counter.span_at(instant) : Interval{instant, instant + 1};
}

/// With daily buckets, "-1d" is a date. "-24h" is not: it promises a precision that they lack.
bool counts_buckets(const Counter& counter, WrittenDuration distance) {
  const Millis bucket = counter.options().bucket;
  return distance.length % bucket == 0 && distance.unit >= natural_unit(bucket);
}

/// The edge of `bucket` that stands for `instant`, if the calendar has one there. They differ when
/// the zone's rules have changed since the bucket was made.
std::optional<Millis> moved_edge(const Counter& counter, Interval bucket, Millis instant) {
  const Options& options = counter.options();
  if (!options.zone.is_known()) return std::nullopt;
  if (Calendar(options.zone, options.bucket).period_at(instant).start != instant)
    return std::nullopt;
  return std::midpoint(bucket.start, bucket.end) < instant ? bucket.end : bucket.start;
}

std::optional<Millis> start_edge(const Counter& counter, std::string_view text, Millis start) {
  if (start == kAllTime.start) return start;
  const Interval bucket = bucket_around(counter, start);
  if (const auto distance = parse_distance_from_now(text)) {
    return counts_buckets(counter, *distance) ? std::optional(bucket.start) : std::nullopt;
  }
  const bool means_long_ago = start == 0;
  return start == bucket.start || means_long_ago ? bucket.start
                                                 : moved_edge(counter, bucket, start);
}

/// "23:59" includes all of that minute, and other times all of their second.
Millis end_as_meant(std::string_view text, Millis end) {
  const std::optional<WrittenTime> written = parse_iso8601(text);
  const Millis unit = written && !written->has_seconds ? kMinute : kSecond;
  return round_down(end - 1, unit) + unit;
}

std::optional<Millis> end_edge(const Counter& counter, std::string_view text, Millis end,
                               Millis now) {
  if (end == kAllTime.end) return end;
  const Interval bucket = bucket_around(counter, end - 1);
  if (const auto distance = parse_distance_from_now(text)) {
    return counts_buckets(counter, *distance) ? std::optional(bucket.end) : std::nullopt;
  }
  if (end == bucket.end) return end;
  end = end_as_meant(text, end);
  if (end >= bucket.end) return bucket.end;
  if (const std::optional<Millis> edge = moved_edge(counter, bucket, end)) return edge;
  // The rest of the bucket has yet to happen, unless events were dated ahead.
  const bool rest_is_empty = end + kClientClockSlack > now &&
                             (bucket.start <= now + kClientClockSlack || !counter.find(end - 1));
  return rest_is_empty ? std::optional(bucket.end) : std::nullopt;
}

[[noreturn]] void refuse_partial_bucket(const Counter& counter, Interval asked) {
  const Options& options = counter.options();
  const std::string from =
      asked.start == kAllTime.start
          ? "-"
          : format_time(bucket_around(counter, asked.start).start, options.zone);
  const std::string to =
      asked.end == kAllTime.end
          ? "+"
          : format_time(bucket_around(counter, asked.end - 1).end - 1, options.zone);
  throw InvalidInput(std::format(
      "the range takes only part of a bucket of {0}: give whole buckets, such as {1} {2} or "
      "-{0} now, or use a counter with a smaller BUCKET",
      format_duration(options.bucket), from, to));
}

}  // namespace

Interval whole_buckets(const Counter& counter, std::string_view from, std::string_view to,
                       Millis now) {
  const Interval asked = parse_range(from, to, counter.options().zone, now);
  const std::optional<Millis> start = start_edge(counter, from, asked.start);
  const std::optional<Millis> end = end_edge(counter, to, asked.end, now);
  if (start && end) return {*start, *end};
  if (start && from == to) {
    const Interval last = bucket_around(counter, asked.end - 1);
    if (last.start == asked.end - 1) return {*start, last.end};
  }
  refuse_partial_bucket(counter, asked);
}

Interval buckets_to_count(const Counter& counter, std::string_view from, std::string_view to,
                          Millis now) {
  if (from != to || parse_iso8601(from)) return whole_buckets(counter, from, to, now);
  return bucket_around(counter, parse_time(from, counter.options().zone, now).start);
}

Millis event_instant(const Counter& counter, std::string_view time, Millis now) {
  const Options& options = counter.options();
  const Interval written = parse_time(time, options.zone, now);
  if (written.end - written.start < kDay / 2) return written.start;
  if (written.end - written.start > kWeek) {
    throw InvalidInput("a month does not fit in a bucket: give a date");
  }
  if (Calendar(options.zone, options.bucket).period_at(written.start) != written) {
    throw InvalidInput(
        std::format("that date is more than one bucket of {} in {}: add a time of day",
                    format_duration(options.bucket), options.zone.name()));
  }
  return std::midpoint(written.start, written.end);  // in case the bucket's edges have moved
}

}  // namespace cardis::types::uv
