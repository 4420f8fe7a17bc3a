#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "cardis/importer/options.h"
#include "cardis/types/uv/zone.h"
#include "importer/batch.h"
#include "importer/connection.h"

namespace cardis::importer {

/// How a counter cuts time into buckets, and what it takes into them.
struct BucketRule {
  types::uv::Zone zone;
  Millis length = 0;
  bool integers_only = false;
};

/// Creates the counters that an import needs, and learns the rules of those that exist: ids may
/// share a command only if the server would put them in the same bucket.
class Counters {
 public:
  /// Throws InvalidInput if an option is not valid.
  Counters(Connection& connection, const CounterOptions& options);

  /// The rule of each key, or null for a key that holds another type. Throws if the server has no
  /// counters, or if one exists with other settings than the options ask for.
  std::vector<const BucketRule*> prepare(const std::deque<std::string>& keys);

 private:
  struct Setting {
    std::string_view flag;
    std::string_view keyword;  ///< In UV.CREATE, and in UV.INFO's reply.
    std::string value;         ///< As UV.INFO spells it.
  };

  void create(const std::vector<std::string_view>& keys);
  const BucketRule* adopt(std::string_view key, const resp::Reply& info);

  Connection& connection_;
  std::vector<Setting> settings_;
  bool exact_;
  std::map<std::tuple<std::string, Millis, bool>, BucketRule> rules_;
  boost::unordered_flat_map<std::string, const BucketRule*, KeyHash> known_;
  std::size_t known_bytes_ = 0;
};

}  // namespace cardis::importer
