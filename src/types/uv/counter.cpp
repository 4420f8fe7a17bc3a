#include "cardis/types/uv/counter.h"

#include <algorithm>
#include <format>
#include <utility>

#include "cardis/base/error.h"
#include "cardis/base/text.h"
#include "cardis/types/hll/hash.h"
#include "cardis/types/uv/calendar.h"

namespace cardis::types::uv {
namespace {

constexpr std::size_t kMaxZoneNameSize = 64;

void validate_retention(Millis retention) {
  if (retention < 0 || retention > kAllTime.end) throw InvalidInput("RETENTION is out of range");
}

}  // namespace

Millis parse_retention(std::string_view text) {
  if (equals_ignoring_case(text, "none")) return kForever;
  const Millis retention = parse_duration(text);
  if (retention == 0) throw InvalidInput("RETENTION must be above zero, or none to keep all");
  return retention;
}

void Options::validate() const {
  if (bucket < kMinute || bucket % kMinute != 0 || kDay % bucket != 0) {
    throw InvalidInput("BUCKET must be whole minutes that divide a day, such as 1m, 15m, 1h or 1d");
  }
  if (precision != kExact && (precision < hll::kMinPrecision || precision > hll::kMaxPrecision)) {
    throw InvalidInput("PRECISION must be from 10 to 18");
  }
  if (zone.name().size() > kMaxZoneNameSize) throw InvalidInput("the time zone's name is too long");
  validate_retention(retention);
}

void Options::validate_choice() const {
  validate();
  if (retention != kForever && retention < bucket) {
    throw InvalidInput(std::format(
        "RETENTION {} is shorter than a bucket of {}: m means minutes, so give months in days",
        format_duration(retention), format_duration(bucket)));
  }
}

Counter::Counter(Options options) : options_(std::move(options)) { options_.validate(); }

const Bucket* Counter::find(Millis instant) const {
  const Bucket* bucket = buckets_.at_or_before(instant);
  return bucket && instant < bucket->span().end ? bucket : nullptr;
}

Interval Counter::span_at(Millis instant) const {
  const Bucket* older = buckets_.at_or_before(instant);
  if (older && instant < older->span().end) return older->span();
  const Bucket* newer = buckets_.after(instant);
  Interval gap{older ? older->span().end : kAllTime.start,
               newer ? newer->span().start : kAllTime.end};
  if (instant >= dropped_until_) gap.start = std::max(gap.start, dropped_until_);
  const Interval period = Calendar(options_.zone, options_.bucket).period_at(instant);
  return {std::max(period.start, gap.start), std::min(period.end, gap.end)};
}

Millis Counter::cutoff(Millis now) const {
  // A day counts as 24 hours or as a date, whichever keeps more, so that RETENTION 7d always
  // answers for both -7d and -168h.
  const Millis retention = options_.retention;
  if (retention % kDay != 0 || !options_.zone.is_known()) return now - retention;
  return std::min(now - retention, options_.zone.add_days(now, -retention / kDay));
}

Millis Counter::intact_from(Millis now) const {
  if (dropped_until_ <= now) return dropped_until_;
  return options_.zone.is_known() ? span_at(now).start : now;
}

Millis Counter::kept_from(Millis now) const {
  if (options_.retention == kForever) return intact_from(now);
  const Millis instant = std::max(cutoff(now), intact_from(now));
  return options_.zone.is_known() || find(instant) ? span_at(instant).start : instant;
}

bool Counter::keeps(Millis instant, Millis now) const {
  const bool is_recent = options_.retention == kForever || instant >= now - options_.retention;
  return (is_recent && instant >= dropped_until_) || instant >= kept_from(now);
}

std::optional<Millis> Counter::expired_until(Millis now) const {
  const Bucket* oldest = options_.retention == kForever ? nullptr : buckets_.oldest();
  if (!oldest || oldest->span().end > now - options_.retention) return std::nullopt;
  const Bucket* expired = buckets_.at_or_before(kept_from(now) - 1);
  return expired ? std::optional(expired->span().end) : std::nullopt;
}

std::optional<Millis> Counter::droppable_until(const Clock& clock, Millis now) const {
  if (!expired_until(now)) return std::nullopt;
  return clock.confirmed(patience()).and_then([&](Millis confirmed) {
    return expired_until(std::min(confirmed, now));
  });
}

Interval Counter::clip_to_data(Interval range, Millis now) const {
  if (range.start != kAllTime.start && range.end != kAllTime.end) return range;
  const Bucket* first = buckets_.after(kept_from(now) - 1);
  if (!first) return {};
  if (range.start == kAllTime.start) range.start = first->span().start;
  if (range.end == kAllTime.end) range.end = buckets_.newest()->span().end;
  return range;
}

void Counter::check_span(Interval span) const {
  const Bucket* existing = find(span.start);
  if (existing && existing->span() == span) return;
  const Bucket* next = buckets_.after(span.start);
  if (existing || span.start < dropped_until_ || span.end <= span.start ||
      span.end > (next ? next->span().start : kAllTime.end)) {
    throw InvalidInput("a bucket's bounds do not fit the counter's timeline");
  }
  check_room();
}

void Counter::check_room() const {
  if (buckets_.tally().buckets >= kMaxBuckets) {
    throw InvalidInput(
        std::format("the counter has reached its limit of {} buckets: set a RETENTION, or clear "
                    "some with UV.DEL",
                    kMaxBuckets));
  }
}

void Counter::update(Interval span, FunctionRef<void(Bucket&)> change) {
  const Bucket* existing = find(span.start);
  if (existing && existing->span() == span) return buckets_.edit(span.start, change);
  check_span(span);
  Bucket bucket(span, options_.precision);
  change(bucket);
  buckets_.insert(std::move(bucket));
}

std::unique_ptr<Counter> Counter::erase(Interval range) {
  auto removed = std::make_unique<Counter>(options_);
  removed->buckets_ = buckets_.extract(range);
  return removed;
}

std::unique_ptr<Counter> Counter::drop_until(Millis instant) {
  if (instant < dropped_until_ || instant > kAllTime.end) {
    throw InvalidInput("a retention cut does not fit the counter's timeline");
  }
  return erase({std::exchange(dropped_until_, instant), instant});
}

void Counter::reopen_from(Millis instant) {
  if (instant > dropped_until_ || instant < kAllTime.start) {
    throw InvalidInput("a retention cut does not fit the counter's timeline");
  }
  dropped_until_ = instant;
}

void Counter::set_retention(Millis retention) {
  validate_retention(retention);
  options_.retention = retention;
}

std::string_view Counter::encoding() const {
  return options_.precision == kExact ? "roaring" : "sketch";
}

std::size_t Counter::memory_usage() const { return sizeof *this + buckets_.tally().bytes; }

std::unique_ptr<Object> Counter::clone() const { return std::make_unique<Counter>(*this); }

}  // namespace cardis::types::uv
