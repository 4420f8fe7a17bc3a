#include "cardis/engine/stats.h"

namespace cardis::engine {

Counters& Stats::borrow() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) return sets_.emplace_back(table_);
  Counters& counters = *idle_.back();
  idle_.pop_back();
  return counters;
}

void Stats::give_back(Counters& counters) {
  const std::lock_guard lock(mutex_);
  idle_.push_back(&counters);
}

Counters Stats::totals() const {
  const std::lock_guard lock(mutex_);
  Counters totals = sum();
  for (std::size_t i = 0; i < totals.cells_.size(); ++i) totals.cells_[i] -= baseline_.cells_[i];
  return totals;
}

std::uint64_t Stats::total(Counter counter) const { return totals()[counter]; }

std::uint64_t Stats::total_commands() const {
  Counters counters = totals();
  std::uint64_t calls = 0;
  for (const Command& row : table_.rows()) calls += counters.of(row, CommandCounter::kCalls);
  return calls;
}

void Stats::count_error(std::string_view message) {
  const std::lock_guard lock(mutex_);
  ++errors_[std::string(message.substr(0, message.find(' ')))];
}

std::map<std::string, std::uint64_t, std::less<>> Stats::errors() const {
  const std::lock_guard lock(mutex_);
  return errors_;
}

void Stats::reset() {
  const std::lock_guard lock(mutex_);
  baseline_ = sum();
  baseline_[Counter::kChanges] = 0;
  errors_.clear();
}

Counters Stats::sum() const {
  Counters sum(table_);
  for (const Counters& set : sets_) {
    for (std::size_t i = 0; i < sum.cells_.size(); ++i) sum.cells_[i] += set.cells_[i];
  }
  return sum;
}

}  // namespace cardis::engine
