#include "cardis/types/uv/counter.h"

#include <algorithm>
#include <iterator>
#include <string>

#include "cardis/base/error.h"
#include "cardis/base/text.h"
#include "cardis/types/hll/hash.h"
#include "cardis/types/uv/calendar.h"

namespace cardis::types::uv {
namespace {

constexpr std::size_t kMaxZoneNameSize = 64;
/// A tree node's links and colour, its key and its bucket.
constexpr std::size_t kBucketNodeBytes = 4 * sizeof(void*) + sizeof(Millis) + sizeof(Bucket);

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

Counter::Counter(Options options) : options_(std::move(options)) { options_.validate(); }

Counter::Buckets::const_iterator Counter::at_or_before(Millis instant) const {
  const bool is_recent = buckets_.empty() || buckets_.begin()->first <= instant;
  return is_recent ? buckets_.begin() : buckets_.lower_bound(instant);
}

std::pair<Counter::Buckets::const_iterator, Counter::Buckets::const_iterator> Counter::touching(
    Interval range) const {
  if (range.end <= range.start) return {buckets_.end(), buckets_.end()};
  auto stop = at_or_before(range.start);
  if (stop != buckets_.end() && stop->second.span().end > range.start) ++stop;
  return {at_or_before(range.end - 1), stop};
}

const Bucket* Counter::find(Millis instant) const {
  const auto found = at_or_before(instant);
  return found != buckets_.end() && instant < found->second.span().end ? &found->second : nullptr;
}

Interval Counter::span_at(Millis instant) const {
  const auto older = at_or_before(instant);
  const Interval before =
      older == buckets_.end() ? Interval{0, dropped_until_} : older->second.span();
  if (older != buckets_.end() && instant < before.end) return before;
  const Millis next_start = older == buckets_.begin() ? kAllTime.end : std::prev(older)->first;
  const Interval period = Calendar(options_.zone, options_.bucket).period_at(instant);
  return {std::max(period.start, before.end), std::min(period.end, next_start)};
}

void Counter::collect(Interval range, std::vector<const Bucket*>& out) const {
  const std::ptrdiff_t first = std::ssize(out);
  for (auto [at, stop] = touching(range); at != stop; ++at) out.push_back(&at->second);
  std::reverse(out.begin() + first, out.end());
}

Millis Counter::cutoff(Millis now) const {
  // A day counts as 24 hours or as a date, whichever keeps more, so that RETENTION 7d always
  // answers for both -7d and -168h.
  const Millis retention = options_.retention;
  if (retention % kDay != 0 || !options_.zone.is_known()) return now - retention;
  return std::min(now - retention, options_.zone.add_days(now, -retention / kDay));
}

Millis Counter::kept_from(Millis now) const {
  if (options_.retention == kForever) return dropped_until_;
  const Millis instant = std::max(cutoff(now), dropped_until_);
  return options_.zone.is_known() || find(instant) ? span_at(instant).start : instant;
}

bool Counter::keeps(Millis instant, Millis now) const {
  if (instant < dropped_until_) return false;
  return options_.retention == kForever || instant >= now - options_.retention ||
         instant >= kept_from(now);
}

std::optional<Millis> Counter::expired_until(Millis now) const {
  if (options_.retention == kForever || oldest_end_ > now - options_.retention) return std::nullopt;
  const auto expired = buckets_.upper_bound(kept_from(now));
  if (expired == buckets_.end()) return std::nullopt;
  return expired->second.span().end;
}

Interval Counter::clip_to_data(Interval range, Millis now) const {
  if (range.start != kAllTime.start && range.end != kAllTime.end) return range;
  const auto [first, stop] = touching({kept_from(now), kAllTime.end});
  if (first == stop) return {};
  if (range.start == kAllTime.start) range.start = std::prev(stop)->first;
  if (range.end == kAllTime.end) range.end = first->second.span().end;
  return range;
}

void Counter::check_span(Interval span) const {
  const Bucket* existing = find(span.start);
  if (existing && existing->span() == span) return;
  const auto [first, stop] = touching(span);
  if (span.start < dropped_until_ || span.end <= span.start || span.end > kAllTime.end ||
      first != stop) {
    throw InvalidInput("a bucket's bounds do not fit the counter's timeline");
  }
  if (buckets_.size() >= kMaxBuckets) {
    throw InvalidInput("the counter has reached its limit of " + std::to_string(kMaxBuckets) +
                       " buckets: set a RETENTION, or clear some with UV.DEL");
  }
}

void Counter::update(Interval span, FunctionRef<void(Bucket&)> change) {
  auto found = buckets_.begin();
  if (found == buckets_.end() || found->second.span() != span) {
    check_span(span);
    const auto [at, is_new] = buckets_.try_emplace(span.start, span, options_.precision);
    if (is_new) content_bytes_ += at->second.memory_usage();
    oldest_end_ = std::min(oldest_end_, span.end);
    found = at;
  }
  Bucket& bucket = found->second;
  content_bytes_ -= bucket.memory_usage();
  change(bucket);
  content_bytes_ += bucket.memory_usage();
}

void Counter::erase(Interval range) {
  const auto [first, stop] = touching(range);
  for (auto at = first; at != stop; ++at) content_bytes_ -= at->second.memory_usage();
  buckets_.erase(first, stop);
  oldest_end_ = buckets_.empty() ? kAllTime.end : oldest()->span().end;
}

void Counter::drop_until(Millis instant) {
  if (instant < dropped_until_ || instant > kAllTime.end) {
    throw InvalidInput("a retention cut does not fit the counter's timeline");
  }
  erase({dropped_until_, instant});
  dropped_until_ = instant;
}

void Counter::set_retention(Millis retention) {
  validate_retention(retention);
  options_.retention = retention;
}

std::string_view Counter::encoding() const {
  return options_.precision == kExact ? "roaring" : "sketch";
}

std::size_t Counter::memory_usage() const {
  return sizeof *this + buckets_.size() * kBucketNodeBytes + content_bytes_;
}

std::unique_ptr<Object> Counter::clone() const {
  auto copy = std::make_unique<Counter>(*this);
  copy->content_bytes_ = 0;  // copied buckets have no spare room
  for (const auto& [start, bucket] : copy->buckets_) copy->content_bytes_ += bucket.memory_usage();
  return copy;
}

}  // namespace cardis::types::uv
