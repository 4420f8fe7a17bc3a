#include "cardis/types/dictionary/dictionary.h"

#include <algorithm>

#include "cardis/base/error.h"
#include "cardis/base/hash.h"
#include "cardis/base/prefetch.h"

namespace cardis::types {
namespace {

constexpr std::size_t kIdsPerPage = 256;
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
  if (count > kMaxSize - size_) throw InvalidInput("the dictionary is full");
}

std::string_view Dictionary::member(Id id) const {
  const Page& page = pages_[id / kIdsPerPage];
  const std::size_t at = id % kIdsPerPage;
  return {page.bytes.data() + (at == 0 ? 0 : page.ends[at - 1]), page.bytes.data() + page.ends[at]};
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
  store(member);
  const auto id = static_cast<Id>(size_++);
  index({hash, id});
  if (size_ > buckets_.size() * kDictionaryLoad) split_one_bucket();
  return id;
}

void Dictionary::store(std::string_view member) {
  if (size_ % kIdsPerPage == 0) content_bytes_ += pages_.emplace_back().memory_usage();
  Page& page = pages_.back();
  content_bytes_ -= page.memory_usage();
  page.bytes += member;
  page.ends.push_back(static_cast<std::uint32_t>(page.bytes.size()));
  if (page.ends.size() == kIdsPerPage) page.bytes.shrink_to_fit();
  content_bytes_ += page.memory_usage();
}

void Dictionary::index(Slot slot) {
  Bucket& bucket = buckets_[buckets_.index_of(slot.hash)];
  if (bucket.size() == bucket.capacity()) {
    bucket.reserve(bucket.size() + kSlotsPerGrowth);
    content_bytes_ += kSlotsPerGrowth * sizeof(Slot);
  }
  bucket.push_back(slot);
}

void Dictionary::split_one_bucket() {
  const std::size_t from = buckets_.grow();
  Bucket slots = std::move(buckets_[from]);
  const auto leaving = std::partition(
      slots.begin(), slots.end(), [&](Slot slot) { return buckets_.index_of(slot.hash) == from; });
  buckets_[from] = Bucket(slots.begin(), leaving);
  buckets_[buckets_.size() - 1] = Bucket(leaving, slots.end());
  content_bytes_ -= (slots.capacity() - slots.size()) * sizeof(Slot);
}

std::size_t Dictionary::memory_usage() const {
  return sizeof *this + pages_.capacity() * sizeof(Page) + buckets_.memory_usage() + content_bytes_;
}

std::unique_ptr<Object> Dictionary::clone() const {
  auto copy = std::make_unique<Dictionary>(*this);
  copy->content_bytes_ = size_ * sizeof(Slot);  // copies have no spare capacity
  for (const Page& page : copy->pages_) copy->content_bytes_ += page.memory_usage();
  return copy;
}

}  // namespace cardis::types
