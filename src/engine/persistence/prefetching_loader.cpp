#include "engine/persistence/prefetching_loader.h"

#include <algorithm>
#include <utility>

namespace cardis::engine {

void PrefetchingLoader::on_key(rdb::Record&& record) {
  if (taken_ - passed_ == ring_.size()) pass_oldest();
  Held& held = ring_[taken_++ % ring_.size()];
  held.name = record.key;
  held.key = store::Key(record.key);
  held.db = std::min(record.db, database_count_ - 1);
  held.record = std::move(record);
  held.record.key = held.key.name = held.name;

  prefetcher_.fetch_stripe(held.db, held.key);
  const Held& half_way = ring_[(taken_ + ring_.size() / 2) % ring_.size()];
  prefetcher_.fetch_slot(half_way.db, half_way.key);
}

void PrefetchingLoader::flush() {
  while (passed_ < taken_) pass_oldest();
}

void PrefetchingLoader::pass_oldest() {
  rdb::Record& record = ring_[passed_++ % ring_.size()].record;
  const std::size_t offset = std::exchange(passed_offset_, record.end_offset);
  try {
    loader_.on_key(std::move(record));
  } catch (const InvalidInput& error) {
    taken_ = passed_;  // Nothing after a fault is loaded.
    throw rdb::ReadError(error.what(), offset);
  }
}

}  // namespace cardis::engine
