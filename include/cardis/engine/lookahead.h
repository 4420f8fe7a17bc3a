#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "cardis/engine/plan.h"
#include "cardis/store/prefetcher.h"

namespace cardis::engine {

/// A first pass over a batch of requests. It finds their rows, hashes keys and starts them on the
/// way into the CPU's cache, so that the misses of a pipeline overlap.
class Lookahead {
 public:
  Lookahead(const CommandTable& table, store::Keyspace& keyspace)
      : table_(table), keyspace_(keyspace), prefetcher_(keyspace) {}

  /// A plan for each request, valid until the next call.
  std::span<const Plan> survey(int db, std::span<const resp::Request> requests);

 private:
  void resolve(std::span<const resp::Request> requests);
  std::size_t collect_keys(std::span<const resp::Request> requests);

  const CommandTable& table_;
  const store::Keyspace& keyspace_;
  store::Prefetcher prefetcher_;
  std::vector<Plan> plans_;
  std::array<store::Key, store::Prefetcher::kMostKeys> keys_;
  /// For each key, the index of its request.
  std::array<std::size_t, store::Prefetcher::kMostKeys> owners_{};
};

}  // namespace cardis::engine
