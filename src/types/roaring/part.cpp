#include "types/roaring/part.h"

#include <algorithm>
#include <new>
#include <ranges>
#include <vector>

namespace cardis::types::roaring {
namespace {

// What the library and the tree allocate beyond the bytes of the portable format.
constexpr std::size_t kPartOverhead = 128;
constexpr std::size_t kContainerOverhead = 32;

/// A bitmap that borrows some of another's containers. It is only to be read, and never freed.
roaring_bitmap_t borrow(const roaring_bitmap_t& bitmap, std::size_t begin, std::size_t end) {
  roaring_bitmap_t slice = bitmap;
  roaring_array_t& array = slice.high_low_container;
  array.size = array.allocation_size = static_cast<std::int32_t>(end - begin);
  array.containers += begin;
  array.keys += begin;
  array.typecodes += begin;
  return slice;
}

/// Lists the containers of `from` at the end of `to`, which must have room. They are not copied.
void list_containers(roaring_bitmap_t& to, const roaring_bitmap_t& from) {
  const roaring_array_t& source = from.high_low_container;
  roaring_array_t& target = to.high_low_container;
  std::copy_n(source.containers, source.size, target.containers + target.size);
  std::copy_n(source.keys, source.size, target.keys + target.size);
  std::copy_n(source.typecodes, source.size, target.typecodes + target.size);
  target.size += source.size;
}

roaring_bitmap_t* allocated(roaring_bitmap_t* bitmap) {
  if (bitmap == nullptr) throw std::bad_alloc();
  return bitmap;
}

roaring_bitmap_t* bitmap_with_room(std::size_t containers) {
  return allocated(roaring_bitmap_create_with_capacity(static_cast<std::uint32_t>(containers)));
}

template <class Element>
std::string_view body_of(const Element* elements, std::size_t count) {
  return {reinterpret_cast<const char*>(elements), count * sizeof(Element)};
}

/// The library lays out each kind of container just as the portable format does.
portable::Container portable_container(const roaring_array_t& array, std::size_t index) {
  const void* container = array.containers[index];
  const std::uint8_t type = array.typecodes[index];
  const std::uint16_t key = array.keys[index];
  const auto size = static_cast<std::uint32_t>(container_get_cardinality(container, type));
  if (type == ARRAY_CONTAINER_TYPE_CODE) {
    const auto* ids = static_cast<const array_container_t*>(container);
    return {key, size, portable::Form::kArray, body_of(ids->array, size)};
  }
  if (type == RUN_CONTAINER_TYPE_CODE) {
    const auto* runs = static_cast<const run_container_t*>(container);
    return {key, size, portable::Form::kRuns, body_of(runs->runs, runs->n_runs)};
  }
  const auto* bits = static_cast<const bitset_container_t*>(container);
  return {key, size, portable::Form::kBitset, body_of(bits->array, BITSET_CONTAINER_SIZE_IN_WORDS)};
}

}  // namespace

/// A row as the one bitmap that the library's operations want. It borrows the containers.
class Part::JoinedRow {
 public:
  explicit JoinedRow(Row row) : bitmap_(&row[0]->bitmap_) {
    if (row.size() == 1) return;
    std::size_t containers = 0;
    for (const Part* part : row) containers += part->container_count();
    joined_.reset(bitmap_with_room(containers));
    for (const Part* part : row) list_containers(*joined_, part->bitmap_);
    bitmap_ = joined_.get();
  }

  const roaring_bitmap_t* bitmap() const { return bitmap_; }

 private:
  struct FreeList {
    void operator()(roaring_bitmap_t* bitmap) const {
      bitmap->high_low_container.size = 0;
      roaring_bitmap_free(bitmap);
    }
  };

  const roaring_bitmap_t* bitmap_;
  std::unique_ptr<roaring_bitmap_t, FreeList> joined_;
};

Part::Part(std::uint32_t high, roaring_bitmap_t* bitmap)
    : bitmap_(std::exchange(*allocated(bitmap), {})), high_(high) {
  roaring_bitmap_free(bitmap);
  measure();
}

Part::Part(const Part& other) : Part(other.high_, roaring_bitmap_copy(&other.bitmap_)) {
  bytes_ = other.bytes_;  // the tree has summed this estimate
  edits_until_tidy_ = other.edits_until_tidy_;
}

void Part::swap(Part& other) noexcept {
  std::swap(bitmap_, other.bitmap_);
  std::swap(size_, other.size_);
  std::swap(bytes_, other.bytes_);
  std::swap(edits_until_tidy_, other.edits_until_tidy_);
  std::swap(high_, other.high_);
}

void Part::measure() {
  size_ = roaring_bitmap_get_cardinality(&bitmap_);
  bytes_ = kPartOverhead + container_count() * kContainerOverhead +
           roaring_bitmap_portable_size_in_bytes(&bitmap_);
  edits_until_tidy_ = static_cast<std::uint32_t>(16 + bytes_ / 32);
}

// The library never turns a container into runs, or back, by itself. Doing so and measuring again
// takes time in proportion to the bytes, so it is done after a proportional number of edits.
void Part::count_edit() {
  if (--edits_until_tidy_ > 0) return;
  roaring_bitmap_run_optimize(&bitmap_);
  measure();
}

bool Part::add(std::uint64_t id) {
  const std::size_t containers = container_count();
  if (!roaring_bitmap_add_checked(&bitmap_, low_half(id))) return false;
  ++size_;
  bytes_ += sizeof(std::uint16_t) + (container_count() - containers) * kContainerOverhead;
  count_edit();
  return true;
}

bool Part::remove(std::uint64_t id) {
  if (!roaring_bitmap_remove_checked(&bitmap_, low_half(id))) return false;
  --size_;
  count_edit();
  return true;
}

std::size_t Part::containers_through(std::uint64_t id) const {
  const auto indices = std::views::iota(std::size_t{0}, container_count());
  return std::ranges::upper_bound(indices, id, {}, [this](std::size_t i) { return start_of(i); }) -
         indices.begin();
}

std::uint64_t Part::container_after(std::uint64_t id) const {
  return start_of(containers_through(id));
}

void Part::add_all(const Part& other, std::uint64_t first, std::uint64_t last) {
  const roaring_bitmap_t slice =
      borrow(other.bitmap_, other.containers_through(first) - 1, other.containers_through(last));
  roaring_bitmap_or_inplace(&bitmap_, &slice);
  measure();
}

void Part::for_each(FunctionRef<void(std::uint64_t)> visit, std::uint64_t first,
                    std::uint64_t count) const {
  constexpr std::uint64_t kBatch = 1 << 20;
  std::vector<std::uint32_t> lows;
  for (std::uint64_t done = 0; done < count; done += kBatch) {
    lows.resize(std::min(kBatch, count - done));
    if (!roaring_bitmap_range_uint32_array(&bitmap_, first + done, lows.size(), lows.data())) {
      throw std::bad_alloc();
    }
    for (const std::uint32_t low : lows) visit(whole_id(low));
  }
}

Part Part::split() {
  const std::size_t count = container_count();
  Part lower(high_, bitmap_with_room(count / 2));
  Part upper(high_, bitmap_with_room(count - count / 2));
  list_containers(lower.bitmap_, borrow(bitmap_, 0, count / 2));
  list_containers(upper.bitmap_, borrow(bitmap_, count / 2, count));
  bitmap_.high_low_container.size = 0;  // the halves own the containers now
  swap(lower);
  measure();
  upper.measure();
  return upper;
}

Part Part::unite(std::span<const Row> rows, std::span<const roaring_bitmap_t*> bitmaps) {
  std::size_t bytes = 0;
  std::uint64_t lowest = UINT64_MAX;
  std::uint64_t highest = 0;
  for (const Part* part : rows | std::views::join) {
    bytes += part->bytes_;
    lowest = std::min(lowest, part->start());
    highest = std::max(highest, part->start_of(part->container_count() - 1));
  }
  // The quickest union gathers each container in an 8 KiB bitset. For scattered ids that would be
  // hundreds of times the operands' size, so those are merged in pairs.
  const std::size_t containers = ((highest - lowest) >> 16) + 1;
  return {high_half(lowest), bytes >= containers * 1024
                                 ? roaring_bitmap_or_many(bitmaps.size(), bitmaps.data())
                                 : roaring_bitmap_or_many_heap(bitmaps.size(), bitmaps.data())};
}

Part Part::combine(Roaring::Operation operation, std::span<const Row> rows) {
  using enum Roaring::Operation;
  const std::uint32_t high = rows[0][0]->high_;
  const std::vector<JoinedRow> joined(rows.begin(), rows.end());
  std::vector bitmaps(std::from_range, joined | std::views::transform(&JoinedRow::bitmap));
  if (bitmaps.size() == 1) return {high, roaring_bitmap_copy(bitmaps[0])};
  if (operation == kOr) return unite(rows, bitmaps);

  const auto fold = [&](auto first_step, auto next_step) {
    Part result(high, first_step(bitmaps[0], bitmaps[1]));
    for (const auto* bitmap : bitmaps | std::views::drop(2)) next_step(&result.bitmap_, bitmap);
    roaring_bitmap_shrink_to_fit(&result.bitmap_);
    result.measure();
    return result;
  };
  if (operation == kAnd) return fold(roaring_bitmap_and, roaring_bitmap_and_inplace);
  if (operation == kXor) return fold(roaring_bitmap_xor, roaring_bitmap_xor_inplace);
  return fold(roaring_bitmap_andnot, roaring_bitmap_andnot_inplace);
}

void Part::serialize(portable::Writer& writer) const {
  for (std::size_t i = 0; i < container_count(); ++i) {
    writer.add(portable_container(bitmap_.high_low_container, i));
  }
}

Part Part::deserialize(std::uint32_t high, std::string_view& rest) {
  const std::string_view bytes = portable::take(rest, portable::validate(rest));
  return {high, roaring_bitmap_portable_deserialize_safe(bytes.data(), bytes.size())};
}

}  // namespace cardis::types::roaring
