#include "cardis/store/entry.h"

#include <malloc.h>

#include <algorithm>
#include <new>

#include "cardis/base/error.h"

namespace cardis::store {

Entry::Owner Entry::make(std::string_view key, types::Value value) {
  if (key.size() > kMaxKeySize) throw InvalidInput("key exceeds maximum allowed size (1 GiB)");
  void* block = ::operator new(sizeof(Entry) + key.size());
  Owner entry(new (block) Entry(std::move(value), key.size()));
  std::ranges::copy(key, static_cast<char*>(block) + sizeof(Entry));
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
