#include "cardis/types/set_bucket.h"

#include <algorithm>
#include <bit>
#include <bitset>
#include <memory>
#include <stdexcept>

namespace cardis::types {
namespace {

// A bucket averages 16 members. With a secret hash, none comes near this.
constexpr std::size_t kMaxBucketMembers = 500;

/// Rounds up to a size that allocators serve without waste: there are four in each doubling.
std::size_t allocator_size(std::size_t bytes) {
  const std::size_t step = std::max<std::size_t>(32, std::bit_floor(bytes) / 4);
  return (bytes + step - 1) & ~(step - 1);
}

void check_bucket_size(std::size_t members) {
  if (members > kMaxBucketMembers) throw std::length_error("too many members share a hash");
}

}  // namespace

SetBucket::SetBucket(const SetBucket& other) : SetBucket() {
  reallocate(other.used());
  other.walk([this](Head head, const char* body) {
    is_long(head) ? add(member_in(head, body)) : push(head, body);
  });
}

SetBucket::~SetBucket() {
  walk([](Head head, const char* body) {
    if (is_long(head)) delete[] member_in(head, body).data();
  });
  delete[] block_;
}

std::string_view SetBucket::operator[](std::size_t index) const {
  const char* body = block_ + capacity_;
  for (std::size_t i = 0; i <= index; ++i) body -= head_at(i) & kLengthBits;
  return member_in(head_at(index), body);
}

void SetBucket::reallocate(std::size_t bytes) {
  const std::size_t capacity = allocator_size(bytes);
  char* const block = capacity > 0 ? new char[capacity] : nullptr;
  std::copy_n(block_, count_ * sizeof(Head), block);
  std::copy_n(block_ + capacity_ - body_bytes_, body_bytes_, block + capacity - body_bytes_);
  delete[] std::exchange(block_, block);
  capacity_ = static_cast<std::uint32_t>(capacity);
}

void SetBucket::push(Head head, const void* body) {
  store_le(block_ + count_++ * sizeof(Head), head);
  body_bytes_ += head & kLengthBits;
  std::copy_n(static_cast<const char*>(body), head & kLengthBits, block_ + capacity_ - body_bytes_);
}

void SetBucket::add(const HashedMember& member) {
  check_bucket_size(count_ + 1);
  const Head head = head_for(member);
  const std::size_t needed = used() + sizeof head + (head & kLengthBits);
  if (needed > capacity_) reallocate(needed);
  if (!is_long(head)) return push(head, member.bytes.data());
  char* const copy = new char[member.bytes.size()];
  const std::string_view outside(copy, member.bytes.copy(copy, member.bytes.size()));
  push(head, &outside);
}

bool SetBucket::remove(const HashedMember& member) {
  const auto [index, body] = locate(head_for(member), member.bytes);
  if (index == count_) return false;
  const Head head = head_at(index);
  if (is_long(head)) delete[] member_in(head, body).data();

  char* const bodies = block_ + capacity_ - body_bytes_;
  std::memmove(bodies + (head & kLengthBits), bodies, body - bodies);
  body_bytes_ -= head & kLengthBits;
  char* const gap = block_ + index * sizeof head;
  std::memmove(gap, gap + sizeof head, (--count_ - index) * sizeof head);
  if (used() < capacity_ / 2) reallocate(used());
  return true;
}

void SetBucket::split(std::uint64_t bit, SetBucket& other) {
  std::bitset<kMaxBucketMembers> leaves;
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
  check_bucket_size(count_ + other.count_);
  if (used() + other.used() > capacity_) reallocate(used() + other.used());
  other.walk([this](Head head, const char* body) { push(head, body); });
  other.forget_members();
}

}  // namespace cardis::types
