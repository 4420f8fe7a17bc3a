// Transaction: work that spans the keyspace.

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "cardis/base/random.h"
#include "cardis/store/snapshot.h"
#include "cardis/store/transaction.h"

namespace cardis::store {

std::uint64_t Transaction::scan(std::uint64_t cursor, std::size_t count,
                                FunctionRef<void(const Entry&)> visit) {
  std::size_t seen = 0;
  const auto visit_live = [&](const Entry& entry) {
    ++seen;
    if (mode_ == Mode::kNeverExpire || !entry.expired(now_)) visit(entry);
  };
  while (cursor < kCursorEnd && seen < count) {
    const std::size_t stripe = cursor / Table::kEnd;
    locks_.visit(stripe, [&] {
      const Table& table = keyspace_.table(db_, stripe);
      cursor = stripe * Table::kEnd + table.scan(cursor % Table::kEnd, count - seen, visit_live);
    });
  }
  return cursor < kCursorEnd ? cursor : 0;
}

std::optional<std::string> Transaction::random_key() {
  // Choosing among several neighbours evens out the luck of keys that follow a long gap.
  constexpr std::size_t kCandidates = 16;
  std::optional<std::string> chosen;
  std::size_t candidates = 0;
  const auto consider = [&](const Entry& entry) {
    if (random_below(++candidates) == 0) chosen = entry.key();
  };
  std::uint64_t cursor = random_below(kCursorEnd);
  for (int ends_reached = 0; ends_reached < 2 && candidates < kCandidates;) {
    cursor = scan(cursor, kCandidates - candidates, consider);
    if (cursor == 0) ++ends_reached;
  }
  return chosen;
}

void Transaction::flush(int db) {
  if (!locks_.holds_all()) throw std::logic_error("a flush needs every stripe");
  settle();
  recent_.entry = nullptr;
  ++effects_.changes;
  if (!keyspace_.is_used(db) && keyspace_.snapshot_ == nullptr) return;

  disturb_all_watchers(db);
  auto old = std::make_shared<Database>(kStripeCount);
  for (std::size_t stripe = 0; stripe < kStripeCount; ++stripe) {
    Table& table = keyspace_.table(db, stripe);
    effects_.changes += table.size();
    unpublished_memory_ -= static_cast<std::ptrdiff_t>(table.memory_usage());
    table.swap((*old)[stripe]);
  }
  if (keyspace_.snapshot_ != nullptr) keyspace_.snapshot_->adopt(db, old);
  keyspace_.reclaimer_.discard(std::move(old));
}

}  // namespace cardis::store
