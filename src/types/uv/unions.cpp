#include "types/uv/unions.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "cardis/types/hll/registers.h"
#include "types/uv/rounding.h"

namespace cardis::types::uv {
namespace {

/// Appends the counts of windows that all contain the last bucket of the first one.
///
/// A union cannot forget a bucket, so each window is cut at that bucket's end. The later parts grow
/// from one window to the next. The earlier parts grow from the last window back to the first, and
/// wait on a stack. To keep that near the square root of their number, only every stride-th waits
/// at first, and those between are built when their turn comes.
template <class Union>
void count_overlapping_windows(BucketList buckets, std::span<const Window> windows,
                               const Union& empty, std::vector<std::uint64_t>& counts) {
  struct EarlierPart {
    std::size_t window;
    std::size_t first;
    Union ids;
  };
  const std::size_t cut = windows[0].stop;
  const auto stride = static_cast<std::size_t>(std::max(32.0, std::sqrt(windows.size())));
  std::vector<EarlierPart> stack;
  stack.push_back({windows.size(), cut, empty});
  Union later_part = empty;

  for (std::size_t i = 0; i < windows.size(); ++i) {
    while (stack.back().window > i) {
      const EarlierPart& top = stack.back();
      const std::size_t window = top.window - (top.window - i > stride ? stride : 1);
      EarlierPart longer{window, windows[window].first, top.ids};
      longer.ids.add(Window{longer.first, top.first}.of(buckets));
      stack.push_back(std::move(longer));
    }
    if (i > 0) {
      later_part.add(Window{windows[i - 1].stop, windows[i].stop}.of(buckets));
      stack.back().ids.add(later_part);
    }
    counts.push_back(stack.back().ids.count());
    stack.pop_back();
  }
}

template <class Union>
std::vector<std::uint64_t> count_sliding_windows(BucketList buckets,
                                                 std::span<const Window> windows,
                                                 const Union& empty) {
  std::vector<std::uint64_t> counts;
  while (!windows.empty()) {
    std::size_t run = 1;
    while (run < windows.size() && windows[run].first < windows[0].stop) ++run;
    count_overlapping_windows(buckets, windows.first(run), empty, counts);
    windows = windows.subspan(run);
  }
  return counts;
}

}  // namespace

void SketchUnion::add(BucketList buckets) {
  std::array<const std::uint8_t*, 64> batch;
  std::size_t size = 0;
  for (const Bucket* bucket : buckets) {
    if (bucket->sketch() == nullptr || bucket->precision() != precision_) {
      bucket->raise(registers_);
      continue;
    }
    batch[size++] = bucket->sketch()->data();
    if (size == batch.size()) hll::merge_packed(registers_, {batch.data(), std::exchange(size, 0)});
  }
  if (size > 0) hll::merge_packed(registers_, {batch.data(), size});
}

void SketchUnion::add(const SketchUnion& other) {
  hll::merge_bytes(registers_, other.registers_.data());
}

std::uint64_t SketchUnion::count() const {
  return std::min(hll::count_of(registers_), kLargestCount);
}

void NumberUnion::add(BucketList buckets) {
  if (buckets.empty()) return;
  if (buckets.size() == 1) return ids_.add_all(*buckets[0]->numbers());
  std::vector<const Roaring*> operands = {&ids_};
  for (const Bucket* bucket : buckets) operands.push_back(bucket->numbers());
  ids_ = Roaring::combine(Roaring::Operation::kOr, operands);
}

std::vector<std::uint64_t> count_sketch_windows(BucketList buckets, std::span<const Window> windows,
                                                int precision) {
  return count_sliding_windows(buckets, windows, SketchUnion(precision));
}

std::vector<std::uint64_t> count_number_windows(BucketList buckets,
                                                std::span<const Window> windows) {
  return count_sliding_windows(buckets, windows, NumberUnion());
}

}  // namespace cardis::types::uv
