#include "cardis/types/set/set_bucket.h"

#include <algorithm>
#include <bit>
#include <stdexcept>
#include <vector>

namespace cardis::types {
namespace {

// A bucket averages 16 members. It gets thousands if a set is filled from one slice of a scan that
// began when a huge set was still small; this leaves room for that.
constexpr std::size_t kMaxBucketMembers = 65'535;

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
  check_bucket_size(size() + 1);
  const Head head = head_for(member);
  const std::size_t needed = used() + sizeof head + (head & kLengthBits);
  if (needed > capacity()) reallocate(needed);
  if (!is_long(head)) return push(head, member.bytes.data());
  char* const copy = new char[member.bytes.size()];
  const std::string_view outside(copy, member.bytes.copy(copy, member.bytes.size()));
  push(head, &outside);
}

bool SetBucket::remove(const HashedMember& member) {
  const auto [index, body] = locate(head_for(member), member.bytes);
  if (index == size()) return false;
  const Head head = head_at(index);
  if (is_long(head)) delete[] member_in(head, body).data();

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
  check_bucket_size(size() + other.size());
  if (used() + other.used() > capacity()) reallocate(used() + other.used());
  other.walk([this](Head head, const char* body) { push(head, body); });
  other.forget_members();
}

}  // namespace cardis::types
