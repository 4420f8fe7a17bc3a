#include "cardis/statistics/stats.h"

namespace cardis::statistics {

std::shared_ptr<Tally> Stats::borrow() {
  std::unique_lock lock(mutex_);
  if (idle_.empty()) idle_.push_back(&tallies_.emplace_back(command_count_));
  Tally* const tally = idle_.back();
  idle_.pop_back();
  lock.unlock();
  return {tally, [this](Tally* returned) {
            const std::lock_guard relock(mutex_);
            idle_.push_back(returned);
          }};
}

Tally Stats::totals() const {
  const std::lock_guard lock(mutex_);
  Tally totals = sum();
  for (std::size_t i = 0; i < totals.cells_.size(); ++i) totals.cells_[i] -= baseline_.cells_[i];
  return totals;
}

std::uint64_t Stats::total_commands() const {
  Tally tally = totals();
  std::uint64_t calls = 0;
  for (std::size_t id = 0; id < command_count_; ++id) calls += tally[id, CommandStat::kCalls];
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
  baseline_[Stat::kChanges] = 0;
  errors_.clear();
}

Tally Stats::sum() const {
  Tally sum(command_count_);
  for (const Tally& tally : tallies_) {
    for (std::size_t i = 0; i < sum.cells_.size(); ++i) sum.cells_[i] += tally.cells_[i];
  }
  return sum;
}

}  // namespace cardis::statistics
