#include "types/roaring/part.h"

#include <algorithm>
#include <new>
#include <vector>

#include "types/roaring/portable.h"

namespace cardis::types {
namespace {

// What the library and the map allocate beyond the bytes of the portable format.
constexpr std::size_t kPartOverhead = 128;
constexpr std::size_t kContainerOverhead = 32;

}  // namespace

Roaring::Part::Part(roaring_bitmap_t* bitmap) : bitmap_(bitmap) {
  if (bitmap == nullptr) throw std::bad_alloc();
  measure();
}

Roaring::Part::Part(const Part& other) : Part(roaring_bitmap_copy(other.bitmap_.get())) {}

void Roaring::Part::measure() {
  size_ = roaring_bitmap_get_cardinality(bitmap_.get());
  bytes_ = kPartOverhead + container_count() * kContainerOverhead +
           roaring_bitmap_portable_size_in_bytes(bitmap_.get());
  edits_until_tidy_ = 16 + bytes_ / 32;
}

// The library never turns a container into runs, or back, by itself. Doing so and measuring again
// takes time in proportion to the bytes, so it is done after a proportional number of edits.
void Roaring::Part::count_edit() {
  if (--edits_until_tidy_ > 0) return;
  roaring_bitmap_run_optimize(bitmap_.get());
  measure();
}

bool Roaring::Part::add(std::uint32_t id) {
  const std::size_t containers = container_count();
  if (!roaring_bitmap_add_checked(bitmap_.get(), id)) return false;
  ++size_;
  bytes_ += sizeof(std::uint16_t) + (container_count() - containers) * kContainerOverhead;
  count_edit();
  return true;
}

bool Roaring::Part::remove(std::uint32_t id) {
  if (!roaring_bitmap_remove_checked(bitmap_.get(), id)) return false;
  --size_;
  count_edit();
  return true;
}

void Roaring::Part::add_all(const Part& other) {
  roaring_bitmap_or_inplace(bitmap_.get(), other.bitmap_.get());
  measure();
}

void Roaring::Part::for_each(FunctionRef<void(std::uint32_t)> visit, std::uint64_t first,
                             std::uint64_t count) const {
  constexpr std::uint64_t kBatch = 1 << 20;
  std::vector<std::uint32_t> ids;
  for (std::uint64_t done = 0; done < count; done += kBatch) {
    ids.resize(std::min(kBatch, count - done));
    if (!roaring_bitmap_range_uint32_array(bitmap_.get(), first + done, ids.size(), ids.data())) {
      throw std::bad_alloc();
    }
    std::ranges::for_each(ids, visit);
  }
}

Roaring::Part Roaring::Part::unite(Group parts) {
  std::vector<const roaring_bitmap_t*> bitmaps;
  std::size_t bytes = 0;
  std::uint32_t lowest = UINT32_MAX;
  std::uint32_t highest = 0;
  for (const Part* part : parts) {
    bitmaps.push_back(part->bitmap_.get());
    bytes += part->bytes_;
    lowest = std::min(lowest, part->min());
    highest = std::max(highest, part->max());
  }
  // The quickest union gathers each container in an 8 KiB bitset. For scattered ids that would be
  // hundreds of times the operands' size, so those are merged in pairs.
  const std::size_t containers = (highest >> 16) - (lowest >> 16) + 1;
  return Part(bytes >= containers * 1024
                  ? roaring_bitmap_or_many(bitmaps.size(), bitmaps.data())
                  : roaring_bitmap_or_many_heap(bitmaps.size(), bitmaps.data()));
}

Roaring::Part Roaring::Part::combine(Operation operation, Group parts) {
  if (parts.size() == 1) return *parts[0];
  if (operation == Operation::kOr) return unite(parts);
  const auto fold = [parts](auto first_step, auto next_step) {
    Part result(first_step(parts[0]->bitmap_.get(), parts[1]->bitmap_.get()));
    for (const Part* part : parts.subspan(2)) next_step(result.bitmap_.get(), part->bitmap_.get());
    roaring_bitmap_shrink_to_fit(result.bitmap_.get());
    result.measure();
    return result;
  };
  if (operation == Operation::kAnd) return fold(roaring_bitmap_and, roaring_bitmap_and_inplace);
  if (operation == Operation::kXor) return fold(roaring_bitmap_xor, roaring_bitmap_xor_inplace);
  return fold(roaring_bitmap_andnot, roaring_bitmap_andnot_inplace);
}

void Roaring::Part::serialize(Buffer& out, Buffer& scratch) const {
  char* const bytes = scratch.prepare(roaring_bitmap_portable_size_in_bytes(bitmap_.get()));
  portable::append_canonical(out, {bytes, roaring_bitmap_portable_serialize(bitmap_.get(), bytes)});
}

Roaring::Part Roaring::Part::deserialize(std::string_view& rest) {
  const std::string_view bytes = portable::take(rest, portable::validate(rest));
  return Part(roaring_bitmap_portable_deserialize_safe(bytes.data(), bytes.size()));
}

}  // namespace cardis::types
