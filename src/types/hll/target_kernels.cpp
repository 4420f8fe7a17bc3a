// Choosing the instruction set on which all kernels run.

#include "cardis/base/error.h"
#include "cardis/base/text.h"
#include "cardis/types/hll/registers.h"
#include "types/hll/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "types/hll/target_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cardis::types::hll::HWY_NAMESPACE {
namespace {

std::int64_t target_kernel() { return HWY_TARGET; }

}  // namespace
}  // namespace cardis::types::hll::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cardis::types::hll {

HWY_EXPORT(target_kernel);

namespace {

/// Taken once, because asking makes Highway forget the choice of use_simd_target().
const std::vector<std::int64_t>& runnable_targets() {
  static const std::vector<std::int64_t> targets = hwy::SupportedAndGeneratedTargets();
  return targets;
}

}  // namespace

std::vector<std::string> simd_targets() {
  std::vector<std::string> names;
  for (const std::int64_t target : runnable_targets()) {
    names.push_back(to_lower(hwy::TargetName(target)));
  }
  return names;
}

std::string simd_target() {
  return to_lower(hwy::TargetName(HWY_DYNAMIC_DISPATCH(target_kernel)()));
}

void use_simd_target(std::string_view name) {
  std::string known;
  for (const std::int64_t target : runnable_targets()) {
    if (equals_ignoring_case(name, hwy::TargetName(target))) {
      return hwy::GetChosenTarget().Update(target);
    }
    known += " " + to_lower(hwy::TargetName(target));
  }
  throw InvalidInput(quote(name) + " is not among this CPU's instruction sets:" + known);
}

}  // namespace cardis::types::hll
#endif
