#include <gtest/gtest.h>

#include "cardis/types/uv/query.h"
#include "rdb/rdb_support.h"

namespace cardis::rdb {
namespace {

namespace uv = types::uv;

constexpr Millis kCounterFixtureTime = 1'711'929'600'000;  // 2024-04-01T00:00Z

/// A DUMP payload without its type, its layout version and its footer.
std::string fields_of(const std::string& payload) {
  return payload.substr(10, payload.size() - 20);
}

TEST(CounterCodec, LoadsVersion1) {
  const std::string payload = read_rdb_fixture("counter-v1.dump");
  const types::Value value = restore(payload);
  const uv::Counter& counter = *value.as<uv::Counter>();
  EXPECT_EQ(counter.options().zone.name(), "Europe/Berlin");
  EXPECT_EQ(counter.options().retention, 90 * uv::kDay);
  EXPECT_EQ(counter.options().precision, 10);
  EXPECT_EQ(counter.dropped_until(), 1'711'666'800'000);
  EXPECT_EQ(counter.buckets().newest()->span(),
            (uv::Interval{1'711'839'600'000, 1'711'922'400'000}));
  EXPECT_EQ(counter.buckets().oldest()->hashes()->size(), 3U);
  EXPECT_TRUE(counter.buckets().oldest()->covers(uv::to_id("bob", 10)));
  for (int id = 0; id < 200; ++id) {
    EXPECT_TRUE(counter.buckets().newest()->covers(uv::to_id(std::to_string(id), 10)));
  }
  EXPECT_NEAR(uv::Selection(counter, uv::kAllTime, kCounterFixtureTime).count(), 203, 10);
  EXPECT_EQ(fields_of(dumped(value)), fields_of(payload));
}

TEST(CounterCodec, LoadsAnExactCounterOfVersion1) {
  const std::string payload = read_rdb_fixture("exact-counter-v1.dump");
  const types::Value value = restore(payload);
  const uv::Counter& counter = *value.as<uv::Counter>();
  EXPECT_EQ(counter.options().bucket, uv::kHour);
  EXPECT_EQ(counter.buckets().newest()->numbers()->size(), 3U);
  EXPECT_TRUE(counter.buckets().newest()->covers(UINT64_MAX));
  EXPECT_EQ(fields_of(dumped(value)), fields_of(payload));
}

TEST(CounterCodec, LoadsVersion2) {
  const std::string payload = read_rdb_fixture("counter-v2.dump");
  const types::Value value = restore(payload);
  const uv::Counter& counter = *value.as<uv::Counter>();
  EXPECT_EQ(counter.buckets().oldest()->sparse_sketch()->size(), 3U);
  EXPECT_TRUE(counter.buckets().oldest()->covers(uv::to_id("bob", 14)));
  EXPECT_EQ(counter.buckets().newest()->hashes()->size(), 2U);
  EXPECT_EQ(uv::Selection(counter, uv::kAllTime, kCounterFixtureTime).count(), 4U);
  EXPECT_EQ(dumped(value), payload);
}

TEST(CounterCodec, APackedSketchWithFewRegistersSetShrinksOnLoading) {
  uv::Bucket::Sketch packed(12'288);
  packed[3] = 9;  // register 4
  const uv::Bucket bucket({0, 1}, 14, std::move(packed));
  ASSERT_NE(bucket.sparse_sketch(), nullptr);
  EXPECT_EQ(*bucket.sparse_sketch(), uv::Bucket::SparseSketch{4 * 256 + 9});
}

TEST(CounterCodec, DamageIsRefusedOrLeavesAWorkingCounter) {
  for (const char* name : {"counter-v1.dump", "exact-counter-v1.dump", "counter-v2.dump"}) {
    const std::string payload = read_rdb_fixture(name);
    const std::string body = payload.substr(0, payload.size() - 10);
    int refused = 0;
    for (std::size_t at = 0; at < std::min<std::size_t>(body.size(), 160); ++at) {
      EXPECT_THROW(restore(with_footer(body.substr(0, at))), InvalidInput);
      for (const int flip : {0x01, 0x40, 0xff}) {
        std::string damaged = body;
        damaged[at] = static_cast<char>(damaged[at] ^ flip);
        std::optional<types::Value> value;
        try {
          value = restore(with_footer(damaged));
        } catch (const InvalidInput&) {
          ++refused;
        }
        if (const auto* counter = value ? value->as<uv::Counter>() : nullptr) {
          EXPECT_LT(uv::Selection(*counter, uv::kAllTime, kCounterFixtureTime).count(), 250U);
        }
      }
    }
    EXPECT_GT(refused, 100);
  }
}

TEST(CounterCodec, BucketsRefuseWhatAddingCouldNotHaveMade) {
  const auto load = [](int precision, uv::Bucket::Content content) {
    return uv::Bucket({0, 1}, precision, std::move(content));
  };
  EXPECT_NO_THROW(load(10, uv::Bucket::Hashes{1, 2}));
  EXPECT_THROW(load(10, uv::Bucket::Hashes{2, 2}), InvalidInput);
  EXPECT_THROW(load(10, uv::Bucket::Hashes{}), InvalidInput);
  EXPECT_THROW(load(uv::kExact, uv::Bucket::Hashes{1}), InvalidInput);
  using Sparse = uv::Bucket::SparseSketch;
  EXPECT_NO_THROW(load(10, Sparse{0x001, 0x3ff37}));
  for (const Sparse& entries :
       {Sparse{}, Sparse{0x100}, Sparse{0x138}, Sparse{0x40001}, Sparse{0x101, 0x102}}) {
    EXPECT_THROW(load(10, entries), InvalidInput);
  }
  EXPECT_NO_THROW(load(10, uv::Bucket::Sketch(768, 1)));
  EXPECT_THROW(load(11, uv::Bucket::Sketch(768, 1)), InvalidInput);
  EXPECT_THROW(load(10, uv::Bucket::Sketch(768, 0)), InvalidInput);
  EXPECT_THROW(load(10, uv::Bucket::Sketch(768, 63)), InvalidInput);
}

}  // namespace
}  // namespace cardis::rdb
