#include "cardis/store/entry.h"

#include <malloc.h>

#include <algorithm>
#include <new>

namespace cardis::store {

Entry::Owner Entry::make(std::string_view key, types::Value value) {
  // The fields stand widest first, so there is no padding between them.
  static_assert(kKeyOffset == sizeof value_ + sizeof deadline_ + sizeof epoch_ + sizeof used_at_ +
                                  sizeof key_size_);
  void* block = ::operator new(std::max(kKeyOffset + key.size(), sizeof(Entry)));
  Owner entry(new (block) Entry(std::move(value), static_cast<std::uint32_t>(key.size())));
  std::copy(key.begin(), key.end(), static_cast<char*>(block) + kKeyOffset);
  return entry;
}

void Entry::Deleter::operator()(Entry* entry) const {
  entry->~Entry();
  ::operator delete(entry);
}

Millis Entry::idle_time(Millis now) const {
  // Signed, because another thread's frozen time may be a little ahead of ours.
  const auto ticks = static_cast<std::int32_t>(use_tick(now) - used_at_);
  return std::max(ticks, 0) * kUseTick;
}

std::size_t Entry::memory_usage() const {
  return malloc_usable_size(const_cast<Entry*>(this)) + value_.memory_usage();
}

}  // namespace cardis::store
