#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "cardis/base/bytes.h"
#include "cardis/base/hash.h"
#include "cardis/base/prefetch.h"
#include "cardis/types/set/long_member.h"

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
/// Heads fill the block from the front and bodies from the back. A head is a nine-bit tag, taken
/// from the hash, and the body's length. The body is the member itself. Long members have tags of
/// their own, and their body is a pointer to a LongMember.
class SetBucket {
 public:
  /// A bucket averages 16 members. It gets thousands if a set is filled from one slice of a scan
  /// that began when a huge set was still small; this leaves room for that.
  static constexpr std::size_t kMaxSize = 65'535;

  SetBucket() = default;
  /// The copy has the same capacity.
  SetBucket(const SetBucket& other);
  SetBucket(SetBucket&& other) noexcept { swap(other); }
  SetBucket& operator=(SetBucket other) noexcept {
    swap(other);
    return *this;
  }
  ~SetBucket();

  std::size_t size() const { return sizes_.count; }
  /// Heap bytes, without those of long members.
  std::size_t capacity() const { return sizes_.capacity; }
  /// Heap bytes that `member` takes outside any block.
  static std::size_t outside_bytes(std::string_view member) {
    return member.size() > kMaxPacked ? sizeof(LongMember) + member.size() : 0;
  }

  bool contains(const HashedMember& member) const {
    return locate(head_for(member), member.bytes).index < size();
  }
  std::string_view operator[](std::size_t index) const;
  template <class Visit>
  void for_each(const Visit& visit) const {
    walk([&](Head head, const char* body) { visit(member_in(head, body)); });
  }
  /// Visits the members that `other` holds too. Heads are alike in every set, so none is hashed.
  template <class Visit>
  void for_each_shared(const SetBucket& other, const Visit& visit) const {
    walk([&](Head head, const char* body) {
      const std::string_view member = member_in(head, body);
      if (other.locate(head, member).index < other.size()) visit(member);
    });
  }
  /// A fixed number of spots: a loop over the block's lines would be mispredicted.
  void prefetch() const {
    for (std::size_t fifth = 0; fifth < 5; ++fifth) prefetch_line(block_ + capacity() * fifth / 5);
    prefetch_line(block_ + capacity() - capacity() / 32);
  }

  /// `member` must not be here already, and there must be fewer than kMaxSize.
  void add(const HashedMember& member);
  bool remove(const HashedMember& member);
  /// Moves the members whose hashes have `bit` set to `other`, which must be empty.
  void split(std::uint64_t bit, SetBucket& other);
  /// The two together must have no more than kMaxSize members.
  void absorb(SetBucket other);

 private:
  using Head = std::uint16_t;
  static constexpr Head kLengthBits = 0x7f;
  static constexpr std::size_t kMaxPacked = kLengthBits;
  static constexpr std::uint64_t kTags = 512;
  static constexpr std::uint64_t kLongTags = 64;

  struct Place {
    std::size_t index;
    char* body;
  };

  static Head head_for(const HashedMember& member) {
    const std::uint64_t chance = member.hash >> 48;  // the low bits chose the bucket
    const std::size_t size = member.bytes.size();
    if (size > kMaxPacked) return static_cast<Head>(chance % kLongTags << 7 | sizeof(void*));
    return static_cast<Head>((kLongTags + (chance * (kTags - kLongTags) >> 16)) << 7 | size);
  }
  static bool is_long(Head head) { return head >> 7 < kLongTags; }
  static LongMember* long_member_in(const char* body) {
    return std::bit_cast<LongMember*>(load_le<std::uintptr_t>(body));
  }
  static std::string_view member_in(Head head, const char* body) {
    if (is_long(head)) [[unlikely]] {
      return long_member_in(body)->bytes();
    }
    return {body, static_cast<std::size_t>(head & kLengthBits)};
  }
  Head head_at(std::size_t index) const { return load_le<Head>(block_ + index * sizeof(Head)); }
  std::size_t used() const { return size() * sizeof(Head) + sizes_.body_bytes; }

  template <class Visit>
  void walk(const Visit& visit) const {
    const char* body = block_ + capacity();
    for (std::size_t i = 0; i < size(); ++i) {
      const Head head = head_at(i);
      body -= head & kLengthBits;
      visit(head, body);
    }
  }

  /// The index is size() if the member is absent. Looks at four heads at a time, which
  /// never leaves the block, since its size is a multiple of eight.
  Place locate(Head wanted, std::string_view member) const {
    constexpr std::uint64_t kLanes = 0x0001'0001'0001'0001;
    std::size_t start = capacity();
    for (std::size_t first = 0; first < size(); first += 4) {
      const auto heads = load_le<std::uint64_t>(block_ + first * sizeof(Head));
      const std::uint64_t running_lengths = (heads & kLengthBits * kLanes) * kLanes;
      const std::uint64_t differences = heads ^ wanted * kLanes;
      // Marks each lane that is zero, and perhaps some after it.
      std::uint64_t marks = (differences - kLanes) & ~differences & kLanes << 15;
      for (; marks != 0; marks &= marks - 1) {
        const std::size_t lane = std::countr_zero(marks) / 16;
        if (first + lane >= size()) break;
        char* const body = block_ + start - (running_lengths >> 16 * lane & 0xffff);
        if (member_in(head_at(first + lane), body) == member) return {first + lane, body};
      }
      start -= running_lengths >> 48;
    }
    return {size(), nullptr};
  }

  void reallocate(std::size_t bytes);
  /// Requires room. Takes over the ownership of a long member.
  void push(Head head, const void* body);
  void forget_members() { sizes_.count = sizes_.body_bytes = 0; }
  void swap(SetBucket& other) noexcept {
    std::swap(block_, other.block_);
    std::swap(sizes_, other.sizes_);
  }

  char* block_ = nullptr;
  struct {
    std::uint64_t count : 16;
    std::uint64_t body_bytes : 23;
    std::uint64_t capacity : 25;
  } sizes_{};
};

}  // namespace cardis::types
