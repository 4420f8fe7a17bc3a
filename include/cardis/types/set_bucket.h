#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

#include "cardis/base/bytes.h"
#include "cardis/base/hash.h"

namespace cardis::types {

/// A member with its hash, so that looking it up in several sets hashes it once.
struct HashedMember {
  HashedMember() = default;
  HashedMember(std::string_view member) : bytes(member), hash(table_hash(member)) {}

  std::string_view bytes;
  std::uint64_t hash = 0;
};

/// A few members of a Set, packed into one block at a cost of two bytes each.
///
/// Heads fill the block from the front and bodies from the back. A head is seven bits of the hash,
/// a flag and the body's length. The body is the member itself or, if the flag says that the member
/// is long, a string_view of a separate allocation.
class SetBucket {
 public:
  SetBucket() = default;
  SetBucket(const SetBucket& other);
  SetBucket(SetBucket&& other) noexcept { swap(other); }
  ~SetBucket();

  std::size_t size() const { return count_; }
  /// Heap bytes, without those of long members.
  std::size_t capacity() const { return capacity_; }
  /// Heap bytes that `member` takes outside any block.
  static std::size_t outside_bytes(std::string_view member) {
    return member.size() > kMaxPacked ? member.size() : 0;
  }

  bool contains(const HashedMember& member) const { return locate(member).index < count_; }
  std::string_view operator[](std::size_t index) const;
  template <class Visit>
  void for_each(const Visit& visit) const {
    walk([&](Head head, const char* body) { visit(member_in(head, body)); });
  }
  void prefetch() const {
    for (std::size_t at = 0; at < capacity_; at += 64) __builtin_prefetch(block_ + at);
  }

  /// `member` must not be here already.
  void add(const HashedMember& member);
  bool remove(const HashedMember& member);
  /// Moves the members whose hashes have `bit` set to `other`, which must be empty.
  void split(std::uint64_t bit, SetBucket& other);
  void absorb(SetBucket other);

 private:
  using Head = std::uint16_t;
  static constexpr Head kLengthBits = 0xff;
  static constexpr Head kLong = 0x100;
  static constexpr std::size_t kMaxPacked = 128;

  struct Place {
    std::size_t index;
    char* body;
  };

  static Head head_for(const HashedMember& member) {
    const std::size_t size = member.bytes.size();
    return static_cast<Head>(member.hash >> 57 << 9 |
                             (size > kMaxPacked ? kLong | sizeof(std::string_view) : size));
  }
  static std::string_view member_in(Head head, const char* body) {
    std::string_view member(body, head & kLengthBits);
    if ((head & kLong) != 0) [[unlikely]] {
      std::memcpy(static_cast<void*>(&member), body, sizeof member);
    }
    return member;
  }
  Head head_at(std::size_t index) const { return load_le<Head>(block_ + index * sizeof(Head)); }
  std::size_t used() const { return count_ * sizeof(Head) + body_bytes_; }

  template <class Visit>
  void walk(const Visit& visit) const {
    const char* body = block_ + capacity_;
    for (std::size_t i = 0; i < count_; ++i) {
      const Head head = head_at(i);
      body -= head & kLengthBits;
      visit(head, body);
    }
  }

  /// The index is size() if the member is absent.
  Place locate(const HashedMember& member) const {
    const Head wanted = head_for(member);
    Place place{0, block_ + capacity_};
    for (; place.index < count_; ++place.index) {
      const Head head = head_at(place.index);
      place.body -= head & kLengthBits;
      if (head == wanted && member_in(head, place.body) == member.bytes) break;
    }
    return place;
  }

  void reallocate(std::size_t bytes);
  /// Requires room. Takes over the allocation of a long member.
  void push(Head head, const void* body);
  void forget_members() { count_ = body_bytes_ = 0; }
  void swap(SetBucket& other) noexcept {
    std::swap(block_, other.block_);
    std::swap(capacity_, other.capacity_);
    std::swap(count_, other.count_);
    std::swap(body_bytes_, other.body_bytes_);
  }

  char* block_ = nullptr;
  std::uint32_t capacity_ = 0;
  std::uint16_t count_ = 0;
  std::uint16_t body_bytes_ = 0;
};

}  // namespace cardis::types
