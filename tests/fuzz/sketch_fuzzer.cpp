// Any bytes as a sketch: the fast code, on each instruction set, must do what the plain model does.
// The first byte chooses the instruction set and the sparse limit, and the second the ids.

#include <string>
#include <vector>

#include "cardis/types/hll/registers.h"
#include "cardis/types/hll/sketch.h"
#include "fuzz.h"
#include "support/sketch_model.h"

namespace {

namespace hll = cardis::types::hll;
using cardis::fuzz::require;
using cardis::types::String;
using hll::SketchModel;

void check_reading(const String& sketch, const SketchModel& model) {
  const auto expected = model.registers();
  hll::Union merged;
  require(merged.add(sketch.view()) == expected.has_value(), "a union notices corruption");
  require(hll::count(sketch).has_value() == expected.has_value(), "a count notices corruption");
  if (!expected) return;
  require(merged.registers() == *expected, "registers decode as in the model");
  require(hll::count(sketch) == merged.count(), "both ways of counting agree");
  require(hll::count(hll::encode(*expected)) == merged.count(), "encoding keeps the count");
}

void check_merging(String& sketch, SketchModel& model, std::size_t limit_bytes) {
  hll::Registers other{};
  for (std::size_t i = sketch.size() % 7; i < other.size(); i += 1 + i % 997) other[i] = 1 + i % 3;
  const String source = hll::encode(other);
  hll::Union merged;
  if (!merged.add(sketch.view()) || !merged.add(source.view())) return;
  hll::SparseLimit limit(limit_bytes);
  merged.store(sketch, limit);
  model.merge(other);
  // A last run that lacks its second byte makes Redis's rules corrupt the sketch on the way.
  require(sketch.view() == model.bytes() || !model.registers(), "a merge writes the model's bytes");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 2) return 0;
  static const std::vector<std::string> targets = hll::simd_targets();
  hll::use_simd_target(targets[data[0] % targets.size()]);
  const std::size_t limit_bytes = data[0] * 16U;
  String sketch(cardis::fuzz::as_text(data + 2, size - 2));
  hll::prefetch(sketch, "id");
  if (!hll::is_sketch(sketch.view())) return 0;

  SketchModel model(sketch.view(), limit_bytes);
  check_reading(sketch, model);
  if (!hll::is_dense(sketch.view())) hll::describe_runs(sketch.view());
  for (int i = 0; i < 40; ++i) {
    const std::string id = std::to_string(data[1] * 40 + i);
    const std::vector<std::string_view> ids = {id};
    hll::SparseLimit limit(limit_bytes);
    const auto edit = [&]() -> String& { return sketch; };
    require(hll::add(sketch, edit, ids, limit) == model.add(ids), "an add ends as in the model");
    require(sketch.view() == model.bytes(), "an add writes the model's bytes");
  }
  check_reading(sketch, model);
  check_merging(sketch, model, limit_bytes);
  return 0;
}
