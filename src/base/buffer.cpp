#include "cardis/base/buffer.h"

#include <algorithm>
#include <atomic>
#include <new>

namespace cardis {
namespace {

constexpr std::size_t kSmallestBuffer = 256;

std::atomic<std::size_t> buffer_bytes{0};

}  // namespace

Buffer::~Buffer() {
  if (block_ == nullptr) return;
  buffer_bytes.fetch_sub(capacity(), std::memory_order_relaxed);
  ::operator delete(block_);
}

std::size_t Buffer::total_capacity() { return buffer_bytes.load(std::memory_order_relaxed); }

void Buffer::make_room(std::size_t count) {
  const std::size_t length = size();
  // Sliding is paid for by the bytes consumed before it, which keeps appends linear.
  const auto consumed = static_cast<std::size_t>(begin_ - block_);
  if (consumed >= length && consumed + room() >= count) {
    std::memmove(block_, begin_, length);
  } else {
    const std::size_t wanted = std::max({length + count, 2 * length, kSmallestBuffer});
    Buffer larger;
    larger.block_ = static_cast<char*>(::operator new(wanted));
    larger.limit_ = larger.block_ + wanted;
    buffer_bytes.fetch_add(wanted, std::memory_order_relaxed);
    std::copy(begin_, end_, larger.block_);
    swap(larger);
  }
  begin_ = block_;
  end_ = block_ + length;
}

}  // namespace cardis
