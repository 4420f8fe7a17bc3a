#include "cardis/types/string/string.h"

#include <algorithm>
#include <cstring>

#include "cardis/base/block_pool.h"
#include "cardis/base/error.h"

namespace cardis::types {
namespace {

void check_string_size(std::size_t size) {
  if (size > String::kMaxSize) throw InvalidInput("string exceeds maximum allowed size (2 GiB)");
}

}  // namespace

void String::assign(std::string_view bytes) { std::ranges::copy(bytes, overwrite(bytes.size())); }

void String::append(std::string_view bytes) { std::ranges::copy(bytes, extend(bytes.size())); }

void String::resize(std::size_t new_size) {
  if (new_size > size()) {
    const std::size_t count = new_size - size();
    std::memset(extend(count), 0, count);
  } else {
    drop_annex();
    set_size(new_size);
  }
}

char* String::overwrite(std::size_t new_size, std::size_t room_for_annex) {
  check_string_size(new_size);
  drop_annex();
  const std::size_t needed = new_size + room_for_annex;
  const bool too_roomy = on_heap() && needed < room() - room() / 3;
  if (needed > room() || too_roomy) {
    String replacement;
    if (needed > kInlineCapacity) replacement.move_to_block(needed);
    *this = std::move(replacement);
  }
  set_size(new_size);
  return data_keeping_annex();
}

std::size_t String::compact() {
  if (!on_heap() || !is_worth_moving({storage_.heap.data, storage_.heap.capacity})) return 0;
  move_to_block(storage_.heap.capacity);
  return storage_.heap.capacity;
}

char* String::attach_annex(std::uint8_t tag, std::uint16_t annex_size) {
  drop_annex();
  if (!on_heap() || size() + annex_size > room()) move_to_block(size() + annex_size);
  storage_.heap.annex_size = annex_size;
  storage_.heap.annex_tag = tag;
  return annex();
}

char* String::extend(std::size_t count) {
  const std::size_t old_size = size();
  const std::size_t new_size = old_size + count;
  check_string_size(new_size);
  drop_annex();
  if (new_size > room()) move_to_block(std::max(new_size, old_size + old_size / 2));
  set_size(new_size);
  return data_keeping_annex() + old_size;
}

void String::move_to_block(std::size_t capacity) {
  const Block block = allocate_block(capacity);
  const Heap moved{.data = block.data,
                   .size = static_cast<std::uint32_t>(size()),
                   .capacity = static_cast<std::uint32_t>(block.size),
                   .annex_size = static_cast<std::uint16_t>(annex_size()),
                   .annex_tag = annex_tag(),
                   .marker = kOnHeap};
  std::memcpy(block.data, data(), size());
  if (on_heap()) {
    std::memcpy(block.data + block.size - moved.annex_size, annex(), moved.annex_size);
    free_heap();
  }
  storage_.heap = moved;
}

void String::free_heap() noexcept { free_block({storage_.heap.data, storage_.heap.capacity}); }

}  // namespace cardis::types
