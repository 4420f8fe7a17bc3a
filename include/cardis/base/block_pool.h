#pragma once

#include <cstddef>

/// Memory for stored values and tables. General allocators round a request up by as much as a
/// quarter, which at the sizes of sketches is most of what can be saved. Those sizes come from
/// slabs with finer classes, and empty slabs go back to the system. Other sizes come from malloc,
/// as all do under AddressSanitizer. Thread-safe.
namespace cardis {

struct Block {
  char* data;
  std::size_t size;
};

/// Returns at least `size` bytes, which must not be zero. The block's address and size are both
/// multiples of 8. Throws std::bad_alloc.
Block allocate_block(std::size_t size);
/// Takes back a block. Its size is the one asked for, or the one returned.
void free_block(Block block) noexcept;

/// Lets a standard container draw on the pool.
template <class Element>
struct BlockAllocator {
  using value_type = Element;

  Element* allocate(std::size_t count) {
    return reinterpret_cast<Element*>(allocate_block(count * sizeof(Element)).data);
  }
  void deallocate(Element* elements, std::size_t count) {
    free_block({reinterpret_cast<char*>(elements), count * sizeof(Element)});
  }
  bool operator==(const BlockAllocator&) const = default;
};

/// The bytes in slabs that have not been given back to the system, whether in use or not.
std::size_t block_pool_footprint();
/// The part of that which lies in freed blocks.
std::size_t block_pool_slack();
/// Whether replacing the block with a new one would help to empty a slab.
bool is_worth_moving(Block block);

}  // namespace cardis
