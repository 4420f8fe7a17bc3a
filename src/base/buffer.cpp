#include "cardis/base/buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <new>

#include "cardis/base/reclaimer.h"

namespace cardis {
namespace {

constexpr std::size_t kSmallestBuffer = 256;
/// From this size on a block is a mapping of its own. It then grows without being copied, and is
/// given back in the background, so that a huge request or reply stalls no event loop.
constexpr std::size_t kSmallestMapping = std::size_t{4} << 20;

std::atomic<std::size_t> buffer_bytes{0};

char* checked_mapping(void* address) {
  if (address == MAP_FAILED) throw std::bad_alloc();
  return static_cast<char*>(address);
}

char* allocate_buffer(std::size_t size) {
  if (size < kSmallestMapping) return static_cast<char*>(::operator new(size));
  return checked_mapping(
      ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

void unmap_later(char* block, std::size_t size) {
  // Never destroyed, since other static objects may hold buffers.
  static Reclaimer& reclaimer = *new Reclaimer;
  // In slices, because each call holds up any thread that maps memory meanwhile.
  const auto unmap = [size](char* start) {
    for (std::size_t at = 0; at < size; at += kSmallestMapping) {
      ::munmap(start + at, std::min(kSmallestMapping, size - at));
    }
  };
  reclaimer.discard(std::shared_ptr<char>(block, unmap));
}

}  // namespace

Buffer::~Buffer() {
  if (block_ == nullptr) return;
  buffer_bytes.fetch_sub(capacity(), std::memory_order_relaxed);
  if (capacity() < kSmallestMapping) {
    ::operator delete(block_);
  } else {
    unmap_later(block_, capacity());
  }
}

std::size_t Buffer::total_capacity() { return buffer_bytes.load(std::memory_order_relaxed); }

void Buffer::make_room(std::size_t count) {
  const std::size_t length = size();
  auto consumed = static_cast<std::size_t>(begin_ - block_);
  // Sliding is paid for by the bytes consumed before it, which keeps appends linear.
  if (consumed >= length && consumed + room() >= count) {
    std::memmove(block_, begin_, length);
    consumed = 0;
  } else if (capacity() >= kSmallestMapping) {
    const std::size_t wanted = consumed + length + std::max(count, length / 2);
    char* const moved = checked_mapping(::mremap(block_, capacity(), wanted, MREMAP_MAYMOVE));
    buffer_bytes.fetch_add(wanted - capacity(), std::memory_order_relaxed);
    block_ = moved;
    limit_ = moved + wanted;
  } else {
    const std::size_t wanted = std::max({length + count, 2 * length, kSmallestBuffer});
    Buffer larger;
    larger.block_ = allocate_buffer(wanted);
    larger.limit_ = larger.block_ + wanted;
    buffer_bytes.fetch_add(wanted, std::memory_order_relaxed);
    std::copy(begin_, end_, larger.block_);
    swap(larger);
    consumed = 0;
  }
  begin_ = block_ + consumed;
  end_ = begin_ + length;
}

}  // namespace cardis
