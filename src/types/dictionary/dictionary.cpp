#include "cardis/types/dictionary/dictionary.h"

#include <algorithm>

#include "cardis/base/error.h"
#include "cardis/base/hash.h"
#include "cardis/base/prefetch.h"

namespace cardis::types {
namespace {

constexpr std::size_t kDictionaryLoad = 12;
constexpr std::size_t kSlotsPerGrowth = 4;

std::uint32_t dictionary_hash(std::string_view member) {
  return static_cast<std::uint32_t>(table_hash(member));
}

}  // namespace

void Dictionary::check_member(std::string_view member) {
  if (member.size() > kMaxMemberBytes) {
    throw InvalidInput("a dictionary member may have at most 65536 bytes");
  }
}

void Dictionary::check_room(std::size_t count) const {
  if (count > kMaxSize - size()) throw InvalidInput("the dictionary is full");
}

std::optional<Dictionary::Id> Dictionary::find(std::string_view member) const {
  return find(member, dictionary_hash(member));
}

std::optional<Dictionary::Id> Dictionary::find(std::string_view wanted, std::uint32_t hash) const {
  for (const Slot slot : buckets_[buckets_.index_of(hash)]) {
    if (slot.hash == hash && member(slot.id) == wanted) return slot.id;
  }
  return std::nullopt;
}

void Dictionary::prefetch(std::span<const std::string_view> members) const {
  for (const std::string_view member : members) {
    const Bucket& bucket = buckets_[buckets_.index_of(dictionary_hash(member))];
    prefetch_line(bucket.data());
    prefetch_line(bucket.data() + bucket.size() / 2);
    prefetch_line(bucket.data() + bucket.size());
  }
}

Dictionary::Id Dictionary::assign(std::string_view member) {
  check_member(member);
  const std::uint32_t hash = dictionary_hash(member);
  if (const std::optional<Id> known = find(member, hash)) return *known;
  check_room(1);
  const auto id = static_cast<Id>(size());
  members_.push_back(member);
  index({hash, id});
  if (size() > buckets_.size() * kDictionaryLoad) split_one_bucket();
  return id;
}

void Dictionary::index(Slot slot) {
  Bucket& bucket = buckets_.edit(buckets_.index_of(slot.hash));
  if (bucket.size() == bucket.capacity()) bucket.reserve(bucket.size() + kSlotsPerGrowth);
  bucket.push_back(slot);
}

void Dictionary::split_one_bucket() {
  const std::size_t from = buckets_.grow();
  Bucket slots = std::move(buckets_.edit(from));
  const auto leaving = std::ranges::partition(
      slots, [&](Slot slot) { return buckets_.index_of(slot.hash) == from; });
  buckets_.edit(from) = Bucket(slots.begin(), leaving.begin());
  buckets_.edit(buckets_.size() - 1) = Bucket(std::from_range, leaving);
}

std::size_t Dictionary::memory_usage() const {
  // Spare slots are taken at their mean, because copying a bucket drops them.
  const std::size_t slots = size() + buckets_.size() * (kSlotsPerGrowth - 1) / 2;
  return sizeof *this + members_.memory_usage() + buckets_.memory_usage() + slots * sizeof(Slot);
}

}  // namespace cardis::types
