#include <gtest/gtest.h>

#include "cardis/base/crc64.h"
#include "cardis/persistence/snapshots.h"
#include "cardis/rdb/writer.h"

namespace cardis::persistence {
namespace {

TEST(KeyLoader, BelievesASizeHintOnlyAsFarAsKeysArrive) {
  constexpr std::size_t kKeys = 5000;
  Buffer file;
  rdb::write_header(file);
  rdb::write_size_hint(file, 0, std::size_t{1} << 60, 0);
  rdb::write_size_hint(file, 99, 1, 0);
  rdb::ChunkWriter writer;
  for (std::size_t i = 0; i < kKeys; ++i) {
    writer.write(file, 0, std::to_string(i), types::String("v"), std::nullopt);
  }
  rdb::write_trailer(file, crc64(file.view()));

  store::Keyspace keyspace(1);
  load_snapshot(file.view(), keyspace, {});
  EXPECT_EQ(keyspace.count(0).keys, kKeys);
  EXPECT_LT(keyspace.memory_usage(), kKeys * 1000);
}

}  // namespace
}  // namespace cardis::persistence
