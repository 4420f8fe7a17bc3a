#include "cardis/types/hll/self_test.h"

#include <algorithm>
#include <cmath>

#include "cardis/base/random.h"
#include "cardis/types/hll/estimator.h"
#include "cardis/types/hll/sketch.h"

namespace cardis::types::hll {
namespace {

/// Returns null if `sketch` is what `ids` distinct ids, which gave `expected`, should make.
const char* find_sketch_fault(const String& sketch, const Registers& expected, int ids) {
  Registers decoded{};
  if (!merge_into(decoded, sketch.view()) || decoded != expected) return "wrong registers";

  Histogram histogram{};
  for (const std::uint8_t value : expected) ++histogram[value];
  const std::uint64_t counted = estimate(histogram);
  if (count(sketch) != counted) return "wrong count";
  if (count(encode(expected)) != counted) return "wrong count after encoding";

  constexpr double kEightStandardErrors = 0.065;
  const double error = std::abs(static_cast<double>(counted) - ids);
  return error > 4 + kEightStandardErrors * ids ? "too large an error" : nullptr;
}

}  // namespace

std::optional<std::string> self_test() {
  constexpr int kIds = 100'000;
  const std::string prefix = random_hex(8);
  String sketch = empty_sketch();
  const auto edit = [&]() -> String& { return sketch; };
  SparseLimit limit;
  Registers expected{};
  for (int ids = 1, next_check = 1; ids <= kIds; ++ids) {
    const std::string id = prefix + std::to_string(ids);
    const std::string_view view = id;
    add(sketch, edit, {&view, 1}, limit);
    const Slot slot = slot_of(hash(id));
    expected[slot.index] = std::max(expected[slot.index], slot.rank);
    if (ids != next_check) continue;
    if (const char* fault = find_sketch_fault(sketch, expected, ids)) {
      return fault + (" at " + std::to_string(ids) + " ids");
    }
    next_check *= 10;
  }
  return std::nullopt;
}

}  // namespace cardis::types::hll
