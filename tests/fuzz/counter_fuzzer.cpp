// Stored counters, through every query, and the times that clients send.

#include <string>

#include "cardis/base/error.h"
#include "cardis/rdb/dump.h"
#include "cardis/types/uv/calendar.h"
#include "cardis/types/uv/query.h"
#include "cardis/types/uv/range.h"
#include "fuzz.h"

namespace {

using namespace cardis;
namespace uv = types::uv;

constexpr Millis kNow = 1'711'929'600'000;

void check_time(std::string_view text) {
  static const uv::Zone zone = uv::Zone::named("America/St_Johns");
  const uv::Interval time = uv::parse_time(text, zone, kNow);
  for (const Millis length : {45 * uv::kMinute, uv::kDay, uv::kMonth}) {
    fuzz::require(uv::Calendar(zone, length).period_at(time.start).contains(time.start),
                  "a period contains the instant it was asked for");
  }
  const uv::Counter counter({.bucket = 45 * uv::kMinute, .zone = zone});
  fuzz::require(uv::buckets_to_count(counter, text, text, kNow).contains(time.start),
                "a range that is accepted holds the time it was given");
}

void check_counter(const uv::Counter& counter) {
  const uv::Selection all(counter, uv::kAllTime, kNow);
  const uv::Estimate estimate = all.estimate();
  fuzz::require(estimate.low <= estimate.count && estimate.count <= estimate.high,
                "a count lies within its interval");
  const uv::Overlap overlap = all.overlap(all);
  fuzz::require(overlap.both.high <= overlap.a, "an overlap is no larger than its sets");
  if (counter.dropped_until() <= kNow) counter.check_span(counter.span_at(kNow));
  if (counter.buckets().newest() == nullptr) return;
  const Millis last = counter.buckets().newest()->span().start;
  const Millis first = std::max(last - 9 * uv::kDay, uv::kAllTime.start + 1);
  for (const auto& point : uv::series(counter, {first, last + 1}, uv::kDay, 3, kNow)) {
    fuzz::require(!point.exact || !estimate.exact || point.count <= estimate.count,
                  "a part is no larger than the whole");
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string input(fuzz::as_text(data, size));
  try {
    if (size < 40) {
      check_time(input);
      return 0;
    }
    input.replace(size - 8, 8, 8, '\0');  // a checksum of zero is not checked
    const types::Value value = rdb::restore(input);
    if (const auto* counter = value.as<uv::Counter>()) check_counter(*counter);
  } catch (const InvalidInput& error) {
    fuzz::require(*error.what() != '\0', "a refusal names its cause");
  }
  return 0;
}
