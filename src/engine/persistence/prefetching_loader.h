#pragma once

#include <array>
#include <string>

#include "cardis/rdb/reader.h"
#include "cardis/store/keyspace.h"
#include "cardis/store/prefetcher.h"

namespace cardis::engine {

/// Passes keys on to a loader a few records late, having asked the CPU for their table slots. With
/// small values, waiting for each slot in turn takes longer than all the rest of a load.
class PrefetchingLoader final : public rdb::Visitor {
 public:
  PrefetchingLoader(store::Keyspace& keyspace, rdb::Visitor& loader)
      : database_count_(keyspace.database_count()), prefetcher_(keyspace), loader_(loader) {}

  void on_key(rdb::Record&& record) override;
  void on_skipped_key(int db, std::string_view key) override { loader_.on_skipped_key(db, key); }
  /// Passes on the keys that are still held. Throws rdb::ReadError if the loader refuses one.
  void flush();

 private:
  struct Held {
    std::string name;
    store::Key key;
    int db;  ///< In range, even if the record's is not.
    rdb::Record record;
  };

  void pass_oldest();

  int database_count_;
  store::Prefetcher prefetcher_;
  rdb::Visitor& loader_;
  std::array<Held, 16> ring_{};
  std::size_t taken_ = 0;
  std::size_t passed_ = 0;
  std::size_t passed_offset_ = 0;
};

}  // namespace cardis::engine
