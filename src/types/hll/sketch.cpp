#include "cardis/types/hll/sketch.h"

#include <algorithm>
#include <utility>

#include "cardis/base/prefetch.h"
#include "types/hll/dense.h"
#include "types/hll/runs.h"
#include "types/hll/sparse.h"

namespace cardis::types::hll {
namespace {

constexpr std::size_t kCacheLine = 64;

/// Returns false if the sketch is corrupt.
bool add_to_sparse(LazyEdit& sketch, Slot slot, SparseLimit& limit) {
  const sparse::Outcome outcome = sparse::raise(sketch, slot, limit);
  if (outcome != sparse::Outcome::kNeedsDense) return outcome == sparse::Outcome::kDone;
  alignas(64) Registers registers{};
  if (!merge_runs(registers, sketch.read().view())) return false;
  registers[slot.index] = slot.rank;
  dense::assign(sketch.write(), registers);
  return true;
}

/// Hashes a batch of ids before it looks at any register, so that hashes and cache misses overlap.
void add_to_dense(LazyEdit& sketch, std::span<const std::string_view> ids) {
  std::array<std::uint64_t, 64> hashes;
  while (!ids.empty()) {
    const std::size_t count = std::min(ids.size(), hashes.size());
    for (std::size_t i = 0; i < count; ++i) hashes[i] = hash(ids[i]);

    const std::uint8_t* body = dense::body(sketch.read().view());
    std::uint64_t higher = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const Slot slot = slot_of(hashes[i]);
      higher |= std::uint64_t{get_packed(body, slot.index) < slot.rank} << i;
    }
    for (; higher != 0; higher &= higher - 1) {
      dense::raise(sketch, slot_of(hashes[std::countr_zero(higher)]));
    }
    ids = ids.subspan(count);
  }
}

std::optional<Histogram> histogram_of_sketch(const String& sketch) {
  if (is_dense(sketch.view())) return dense::histogram(sketch);
  return histogram_of_runs(sketch.view());
}

}  // namespace

String empty_sketch() {
  using std::string_view_literals::operator""sv;
  return String("HYLL\1\0\0\0\0\0\0\0\0\0\0\x80\x7f\xff"sv);
}

AddResult add(const String& sketch, FunctionRef<String&()> edit,
              std::span<const std::string_view> ids, SparseLimit& limit) {
  LazyEdit edited(sketch, edit);
  bool sound = true;
  for (; sound && !ids.empty(); ids = ids.subspan(1)) {
    if (!is_dense(edited.read().view())) {
      sound = add_to_sparse(edited, slot_of(hash(ids.front())), limit);
    } else if (ids.size() == 1) {
      dense::raise(edited, slot_of(hash(ids.front())));
    } else {
      add_to_dense(edited, ids);
      break;
    }
  }
  if (edited.written()) mark_stale(edited.write());
  if (!sound) return AddResult::kCorrupt;
  return edited.written() ? AddResult::kChanged : AddResult::kUnchanged;
}

void prefetch(const String& value, std::string_view id) {
  const std::string_view bytes = value.view();
  prefetch_line(bytes.data());
  if (value.annex_tag() != 0) prefetch_line(value.annex());
  // A vector load waits for all its lines, even those that it masks off.
  if (bytes.size() < kCacheLine) return prefetch_line(bytes.data() + kCacheLine);
  const std::size_t index = slot_of(hash(id)).index;
  if (bytes.size() == kDenseSize) {
    return prefetch_line(dense::body(bytes) + detail::packed_offset(index));
  }
  // Runs are spread evenly, and a search with an index starts a little before the one it wants.
  const std::size_t expected =
      value.annex_tag() == kSkipIndexAnnex ? bytes.size() * index / kRegisters : 0;
  const std::size_t start = expected - std::min(expected, bytes.size() / 12);
  for (std::size_t line = 0; line < 4; ++line) {
    prefetch_line(bytes.data() + std::min(start + line * kCacheLine, bytes.size() + kCacheLine));
  }
}

std::optional<std::uint64_t> cached_count(std::string_view sketch) {
  const auto stored = load_le<std::uint64_t>(sketch.data() + kCountOffset);
  if ((stored & kStaleBit) != 0) return std::nullopt;
  return stored;
}

std::optional<std::uint64_t> count(const String& sketch) {
  const std::optional<Histogram> histogram = histogram_of_sketch(sketch);
  if (!histogram) return std::nullopt;
  return estimate(*histogram);
}

std::optional<std::uint64_t> count_and_cache(const String& sketch, FunctionRef<String&()> edit) {
  const std::optional<Histogram> histogram = histogram_of_sketch(sketch);
  if (!histogram) return std::nullopt;
  const std::uint64_t result = estimate(*histogram);
  String& changed = edit();
  if (is_dense(changed.view())) dense::keep_histogram(changed, *histogram);
  store_le(writable_bytes_of(changed) + kCountOffset, result);
  return result;
}

bool merge_into(std::span<std::uint8_t, kRegisters> registers, std::string_view sketch) {
  if (!is_dense(sketch)) return merge_runs(registers, sketch);
  merge_packed(registers, dense::body(sketch));
  return true;
}

String encode(std::span<const std::uint8_t, kRegisters> registers, SparseLimit& limit) {
  String sketch = empty_sketch();
  if (!sparse::raise_all(sketch, registers, limit)) dense::assign(sketch, registers);
  return sketch;
}

bool make_dense(String& sketch) {
  alignas(64) Registers registers{};
  if (!merge_into(registers, sketch.view())) return false;
  dense::assign(sketch, registers);
  return true;
}

std::string describe_runs(std::string_view sketch) {
  std::string text;
  for (std::size_t offset = kHeaderSize; offset < sketch.size();) {
    const Run run = run_at(sketch, offset);
    if (!text.empty()) text += ' ';
    if (run.value != 0) {
      text += "v:" + std::to_string(run.value) + ',';
    } else {
      text += run.size == 1 ? "z:" : "Z:";
    }
    text += std::to_string(run.length);
    offset += run.size;
  }
  return text;
}

bool Union::add(std::string_view sketch) {
  if (!is_dense(sketch)) return merge_runs(merged_so_far(), sketch);
  any_dense_ = true;
  if (waiting_count_ == waiting_.size()) registers();
  waiting_[waiting_count_++] = dense::body(sketch);
  return true;
}

const Registers& Union::registers() {
  merge_packed(merged_so_far(), std::span(waiting_).first(std::exchange(waiting_count_, 0)));
  return *registers_;
}

std::uint64_t Union::count() { return count_of(registers()); }

void Union::store(String& sketch, SparseLimit& limit) {
  if (any_dense_ && !registers_) {
    // Every sketch added is dense, so no register need be unpacked.
    if (!is_dense(sketch.view())) dense::assign_zeros(sketch);
    const auto end = waiting_.begin() + std::exchange(waiting_count_, 0);
    dense::merge(
        sketch, {waiting_.begin(), std::remove(waiting_.begin(), end, dense::body(sketch.view()))});
  } else if (any_dense_ || !sparse::raise_all(sketch, registers(), limit)) {
    dense::assign(sketch, registers());
  }
  mark_stale(sketch);
}

}  // namespace cardis::types::hll
