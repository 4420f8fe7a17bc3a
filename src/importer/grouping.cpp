#include "importer/grouping.h"

#include <algorithm>

#include "cardis/types/uv/calendar.h"

namespace cardis::importer {

void Grouping::arrange(const Batch& batch, std::span<const BucketRule* const> rules) {
  groups_.clear();
  group_of_visit_.clear();
  group_indexes_.clear();
  for (const Batch::Visit& visit : batch.visits()) {
    const BucketRule* rule = rules[visit.key];
    const Millis instant = rule != nullptr ? visit.time.instant_in(rule->zone) : 0;
    const Millis bucket = rule != nullptr ? bucket_start(*rule, instant) : 0;
    const auto [entry, is_new] =
        group_indexes_.try_emplace({visit.key, bucket}, static_cast<std::uint32_t>(groups_.size()));
    if (is_new) groups_.push_back({visit.key, instant});
    ++groups_[entry->second].size;
    group_of_visit_.push_back(entry->second);
  }

  // A counting sort: each group's end starts at its beginning and moves on as it is filled.
  std::uint32_t start = 0;
  for (Group& group : groups_) group.end = std::exchange(start, start + group.size);
  members_.resize(start);
  for (std::uint32_t visit = 0; visit < start; ++visit) {
    members_[groups_[group_of_visit_[visit]].end++] = visit;
  }
}

Millis Grouping::bucket_start(const BucketRule& rule, Millis instant) {
  const auto slot = static_cast<std::size_t>(instant / std::min(rule.length, types::uv::kHour));
  RecentBucket& recent = recent_buckets_[slot % recent_buckets_.size()];
  if (recent.rule != &rule || !recent.bucket.contains(instant)) {
    recent = {&rule, types::uv::Calendar(rule.zone, rule.length).period_at(instant)};
  }
  return recent.bucket.start;
}

}  // namespace cardis::importer
