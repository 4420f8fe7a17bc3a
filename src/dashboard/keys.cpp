#include "dashboard/keys.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <utility>

#include "cardis/base/text.h"

namespace cardis::dashboard {
namespace {

constexpr std::string_view kCounterTypeName = "uv";
constexpr std::size_t kMostListed = 100;
constexpr std::chrono::milliseconds kSliceTime{30};
/// A step of the search that is this quick lets the next one take more keys.
constexpr std::chrono::milliseconds kQuickStep{2};
constexpr std::size_t kLongestStride = 128;
/// Longer names would not fit in a request, two at a time and percent-encoded.
constexpr std::size_t kLongestListedName = 4096;

std::optional<ListedKey> count_key(Observer& observer, std::string name) {
  const KeyKind kind = kind_of(observer, name);
  if (kind == KeyKind::kOther) return std::nullopt;
  const resp::Reply count = kind == KeyKind::kCounter
                                ? observer.attempt({"UV.COUNT", name, "-", "+"})
                                : observer.attempt({"PFCOUNT", name});
  if (count.is_error()) return std::nullopt;  // a damaged sketch, or replaced meanwhile
  return ListedKey{std::move(name), kind, count.integer};
}

void keep_largest(std::vector<ListedKey>& keys) {
  const auto kept = keys.begin() + static_cast<std::ptrdiff_t>(std::min(keys.size(), kMostListed));
  std::partial_sort(keys.begin(), kept, keys.end(), [](const ListedKey& a, const ListedKey& b) {
    return a.count != b.count ? a.count > b.count : a.name < b.name;
  });
  keys.erase(kept, keys.end());
}

}  // namespace

KeyKind kind_of(Observer& observer, std::string_view key) {
  const std::string_view type = observer.call({"TYPE", key}).text;
  if (type == kCounterTypeName) return KeyKind::kCounter;
  if (type != "string") return KeyKind::kOther;
  return observer.attempt({"GETRANGE", key, "0", "3"}).text == "HYLL" ? KeyKind::kSketch
                                                                      : KeyKind::kOther;
}

KeySlice search_keys(Observer& observer, std::string_view text, std::string_view cursor) {
  using Stopwatch = std::chrono::steady_clock;
  Stopwatch::time_point time = Stopwatch::now();
  const Stopwatch::time_point deadline = time + kSliceTime;
  const std::string wanted = to_lower(text);
  KeySlice slice{std::string(cursor)};
  std::vector<std::string> matches;
  std::size_t stride = 1;
  do {
    const resp::Reply step = observer.call({"SCAN", slice.cursor, "COUNT", std::to_string(stride)});
    slice.cursor = step.elements[0].text;
    slice.examined += step.elements[1].elements.size();
    matches.clear();
    for (const resp::Reply& key : step.elements[1].elements) {
      if (key.text.size() > kLongestListedName) continue;
      if (to_lower(key.text).contains(wanted)) matches.emplace_back(key.text);
    }
    for (std::string& name : matches) {
      if (auto listed = count_key(observer, std::move(name))) {
        slice.largest.push_back(std::move(*listed));
      }
    }
    // A step cannot be cut short, and one large counter can take longer than a whole slice.
    const Stopwatch::time_point step_start = std::exchange(time, Stopwatch::now());
    stride = time - step_start < kQuickStep ? std::min(2 * stride, kLongestStride) : 1;
  } while (slice.cursor != "0" && time < deadline);
  slice.matched = slice.largest.size();
  keep_largest(slice.largest);
  return slice;
}

}  // namespace cardis::dashboard
