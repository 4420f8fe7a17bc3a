#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "importer/batch.h"
#include "importer/counters.h"

namespace cardis::importer {

/// Sorts a batch into groups of visits that can share a command. Its memory is reused.
class Grouping {
 public:
  struct Group {
    std::uint32_t key;
    Millis instant;  ///< Some instant in the group's bucket.
    std::uint32_t size = 0;
    std::uint32_t end = 0;
  };

  /// One group for each key and bucket. A key whose rule is null gets a single group.
  void arrange(const Batch& batch, std::span<const BucketRule* const> rules);

  std::span<const Group> groups() const { return groups_; }
  /// Indexes into the batch's visits, in the order of the file.
  std::span<const std::uint32_t> members(const Group& group) const {
    return std::span(members_).subspan(group.end - group.size, group.size);
  }

 private:
  struct RecentBucket {
    const BucketRule* rule = nullptr;
    types::uv::Interval bucket;
  };

  Millis bucket_start(const BucketRule& rule, Millis instant);

  std::vector<Group> groups_;
  std::vector<std::uint32_t> group_of_visit_;
  std::vector<std::uint32_t> members_;
  boost::unordered_flat_map<std::pair<std::uint32_t, Millis>, std::uint32_t> group_indexes_;
  /// Asking the calendar costs several zone look-ups, so its answers are kept by the hour.
  std::vector<RecentBucket> recent_buckets_ = std::vector<RecentBucket>(16 * 1024);
};

}  // namespace cardis::importer
