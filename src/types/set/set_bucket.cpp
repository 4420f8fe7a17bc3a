#include "cardis/types/set/set_bucket.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

namespace cardis::types {
namespace {

/// Rounds up to a size that allocators serve without waste: there are four in each doubling.
std::size_t allocator_size(std::size_t bytes) {
  const std::size_t step = std::max<std::size_t>(32, std::bit_floor(bytes) / 4);
  return (bytes + step - 1) & ~(step - 1);
}

}  // namespace

SetBucket::SetBucket(const SetBucket& other)
    : block_(other.capacity() > 0 ? new char[other.capacity()] : nullptr), sizes_(other.sizes_) {
  std::copy_n(other.block_, capacity(), block_);
  walk([](Head head, const char* body) {
    if (is_long(head)) long_member_in(body)->add_owner();
  });
}

SetBucket::~SetBucket() {
  walk([](Head head, const char* body) {
    if (is_long(head)) long_member_in(body)->drop_owner();
  });
  delete[] block_;
}

std::string_view SetBucket::operator[](std::size_t index) const {
  const char* body = block_ + capacity();
  for (std::size_t i = 0; i <= index; ++i) body -= head_at(i) & kLengthBits;
  return member_in(head_at(index), body);
}

void SetBucket::reallocate(std::size_t bytes) {
  const std::size_t room = allocator_size(bytes);
  char* const block = room > 0 ? new char[room] : nullptr;
  std::copy_n(block_, size() * sizeof(Head), block);
  std::copy_n(block_ + capacity() - sizes_.body_bytes, sizes_.body_bytes,
              block + room - sizes_.body_bytes);
  delete[] std::exchange(block_, block);
  sizes_.capacity = room;
}

void SetBucket::push(Head head, const void* body) {
  store_le(block_ + sizes_.count++ * sizeof(Head), head);
  sizes_.body_bytes += head & kLengthBits;
  std::copy_n(static_cast<const char*>(body), head & kLengthBits,
              block_ + capacity() - sizes_.body_bytes);
}

void SetBucket::add(const HashedMember& member) {
  const Head head = head_for(member);
  const std::size_t needed = used() + sizeof head + (head & kLengthBits);
  if (needed > capacity()) reallocate(needed);
  if (!is_long(head)) return push(head, member.bytes.data());
  const auto pointer = std::bit_cast<std::uintptr_t>(LongMember::make(member.bytes));
  push(head, &pointer);
}

bool SetBucket::remove(const HashedMember& member) {
  const auto [index, body] = locate(head_for(member), member.bytes);
  if (index == size()) return false;
  const Head head = head_at(index);
  if (is_long(head)) long_member_in(body)->drop_owner();

  char* const bodies = block_ + capacity() - sizes_.body_bytes;
  std::memmove(bodies + (head & kLengthBits), bodies, body - bodies);
  sizes_.body_bytes -= head & kLengthBits;
  --sizes_.count;
  char* const gap = block_ + index * sizeof head;
  std::memmove(gap, gap + sizeof head, (size() - index) * sizeof head);
  if (used() < capacity() / 2) reallocate(used());
  return true;
}

void SetBucket::split(std::uint64_t bit, SetBucket& other) {
  std::vector<bool> leaves(size());
  std::size_t leaving_bytes = 0;
  std::size_t index = 0;
  walk([&](Head head, const char* body) {
    leaves[index] = (table_hash(member_in(head, body)) & bit) != 0;
    leaving_bytes += leaves[index++] ? sizeof head + (head & kLengthBits) : 0;
  });

  SetBucket kept;
  kept.reallocate(used() - leaving_bytes);
  other.reallocate(leaving_bytes);
  index = 0;
  walk([&](Head head, const char* body) { (leaves[index++] ? other : kept).push(head, body); });
  forget_members();
  swap(kept);
}

void SetBucket::absorb(SetBucket other) {
  if (used() + other.used() > capacity()) reallocate(used() + other.used());
  other.walk([this](Head head, const char* body) { push(head, body); });
  other.forget_members();
}

}  // namespace cardis::types
