#include "cardis/store/keyspace.h"

#include <algorithm>
#include <span>

namespace cardis::store {

Keyspace::Keyspace(int database_count)
    : stripes_(kStripeCount), tables_(static_cast<std::size_t>(database_count) * kStripeCount) {}

Keyspace::Counts Keyspace::count(int db) const {
  Counts counts;
  const std::size_t first = static_cast<std::size_t>(db) * kStripeCount;
  for (const Table& table : std::span(tables_).subspan(first, kStripeCount)) {
    counts.keys += table.size();
    counts.keys_with_deadline += table.volatile_size();
  }
  return counts;
}

std::size_t Keyspace::memory_usage() const {
  // One thread may publish a key's removal before another has published its creation.
  return static_cast<std::size_t>(
      std::max<std::ptrdiff_t>(memory_.load(std::memory_order_relaxed), 0));
}

}  // namespace cardis::store
