#include "cardis/types/hll/sketch.h"

#include <random>
#include <string>
#include <vector>

#include "support/sketch_model.h"
#include "types/hll/simd_test.h"
#include "types/hll/sparse.h"

namespace cardis::types::hll {
namespace {

using namespace std::string_literals;

AddResult add_ids(String& sketch, const std::vector<std::string_view>& ids,
                  std::size_t limit_bytes = SparseLimit::kDefault) {
  SparseLimit limit(limit_bytes);
  return add(sketch, [&]() -> String& { return sketch; }, ids, limit);
}

String sketch_of_numbers(int from, int to) {
  String sketch = empty_sketch();
  for (int i = from; i < to; ++i) add_ids(sketch, {std::to_string(i)});
  return sketch;
}

String sketch_with_body(const std::string& body) {
  return String(std::string(empty_sketch().view().substr(0, kHeaderSize)) + body);
}

sparse::Outcome raise_register(String& sketch, Slot slot) {
  const auto edit = [&]() -> String& { return sketch; };
  LazyEdit edited(sketch, edit);
  SparseLimit unlimited(SIZE_MAX);
  return sparse::raise(edited, slot, unlimited);
}

std::string body_after_raising(const std::vector<std::uint32_t>& indices) {
  String sketch = empty_sketch();
  for (const std::uint32_t index : indices) raise_register(sketch, {index, 1});
  return std::string(sketch.view().substr(kHeaderSize));
}

std::uint64_t count_of_model(const SketchModel& model) {
  return estimate(histogram_of(*model.registers()));
}

class HllSketch : public SimdTest {
 protected:
  /// Runs in any order, with lengths that Redis would not choose, covering `total` registers.
  std::string odd_body(std::size_t total) {
    std::string body;
    for (std::size_t left = total; left > 0;) {
      const unsigned kind = random_() % 3;
      const std::size_t n = random_() % std::min<std::size_t>(left, std::array{4, 64, 300}[kind]);
      if (kind == 0) body += static_cast<char>(0x80 | (random_() % 2) << 2 | n);
      if (kind == 2) body += static_cast<char>(0x40 | n >> 8);
      if (kind != 0) body += static_cast<char>(n);
      left -= n + 1;
    }
    return body;
  }

  std::mt19937 random_{1};
};
CARDIS_ON_EVERY_TARGET(HllSketch);

TEST_P(HllSketch, WritesTheBytesThatRedisDoes) {
  String sketch = empty_sketch();
  EXPECT_EQ(add_ids(sketch, {"a", "b", "c"}), AddResult::kChanged);
  EXPECT_EQ(sketch.view().substr(kHeaderSize), "\x60\xf3\x80\x50\xb1\x84\x4b\xfb\x80\x42\x5a");
  EXPECT_EQ(body_after_raising({0, 1, 2, 3, 4}), "\x83\x80\x7f\xfa");
  EXPECT_EQ(body_after_raising({4, 3, 2, 1, 0}), "\x80\x83\x7f\xfa");
  EXPECT_EQ(body_after_raising({0, 1, 3, 4, 2}), "\x82\x81\x7f\xfa");
}

TEST_P(HllSketch, TurnsDenseWhenRedisDoes) {
  String sketch = sketch_of_numbers(0, 1648);
  EXPECT_FALSE(is_dense(sketch.view()));
  add_ids(sketch, {"1648"});
  EXPECT_TRUE(is_dense(sketch.view()));

  for (const auto& [id, dense] : {std::pair{"\x5d\x61\x68\xbf\x3a\xfe\xc0\x0a"s, false},  // rank 32
                                  std::pair{"\x49\x9b\xde\x5f\x61\xa0\x9c\x55"s, true}}) {  // 33
    sketch = empty_sketch();
    add_ids(sketch, {id});
    EXPECT_EQ(is_dense(sketch.view()), dense);
  }
}

TEST_P(HllSketch, AnAddThatChangesNothingDoesNotEdit) {
  for (const int size : {10, 1000, 3000}) {
    const String sketch = sketch_of_numbers(0, size);
    const std::vector<std::string_view> ids = {"3", "7"};
    const auto edit = []() -> String& { throw std::logic_error("edited"); };
    SparseLimit limit;
    EXPECT_EQ(add(sketch, edit, ids, limit), AddResult::kUnchanged);
  }
}

TEST_P(HllSketch, GrowsAsTheModelDoes) {
  for (const std::size_t limit : {0, 100, 3000}) {
    String sketch = empty_sketch();
    SketchModel model(sketch.view(), limit);
    for (int step = 0; step < 700; ++step) {
      std::vector<std::string> ids(step == 699 ? 100 : random_() % 8);
      for (std::string& id : ids) id = std::to_string(random_() % 10'000);
      const std::vector<std::string_view> views(ids.begin(), ids.end());
      ASSERT_EQ(add_ids(sketch, views, limit), model.add(views));
      ASSERT_EQ(sketch.view(), model.bytes());
      if (step % 100 == 0) {
        ASSERT_EQ(count(sketch), count_of_model(model));
      }
    }
  }
}

// Crowding equal values around a few places exercises fusing, and the skip index's marks with it.
TEST_P(HllSketch, FusesAsTheModelDoes) {
  for (int round = 0; round < 6; ++round) {
    String sketch = round % 2 == 0 ? empty_sketch() : sketch_with_body(odd_body(kRegisters));
    SketchModel model(sketch.view(), SIZE_MAX);
    for (int step = 0; step < 1000; ++step) {
      const std::uint32_t place = (random_() % 10) * kRegisters / 9 + random_() % 80 - 40;
      const Slot slot{place % 16384, static_cast<std::uint8_t>(1 + random_() % 2 + step / 500)};
      ASSERT_EQ(raise_register(sketch, slot), sparse::Outcome::kDone);
      model.raise(slot);
      ASSERT_EQ(sketch.view(), model.bytes());
    }
    EXPECT_EQ(count(sketch), count_of_model(model));
  }
}

TEST_P(HllSketch, AKeptHistogramFollowsAddsAndIsDroppedByOtherEdits) {
  String sketch = sketch_of_numbers(0, 2000);
  const auto edit = [&]() -> String& { return sketch; };
  for (int i = 0; i < 200; ++i) {
    add_ids(sketch, {"id" + std::to_string(i)});
    if (i == 100) sketch.mutable_data()[5000] = '\x33';
    const auto counted = count_and_cache(sketch, edit);
    ASSERT_EQ(counted, count(String(sketch.view())));
    ASSERT_EQ(counted, cached_count(sketch.view()));
  }
}

TEST_P(HllSketch, MergesAsTheModelDoes) {
  for (const auto& [own, other] :
       {std::pair{0, 0}, {0, 700}, {0, 1600}, {5, 30}, {600, 600}, {1000, 1000}}) {
    String target = sketch_of_numbers(0, own);
    const String source = sketch_of_numbers(own / 2, own / 2 + other);
    for (const std::size_t limit_bytes : {1500, 3000}) {
      SketchModel model(target.view(), limit_bytes);
      model.merge(*SketchModel(source.view(), 0).registers());
      Union merged;
      ASSERT_TRUE(merged.add(target.view()) && merged.add(source.view()));
      EXPECT_EQ(merged.count(), count_of_model(model));
      String stored(target.view());
      SparseLimit limit(limit_bytes);
      merged.store(stored, limit);
      EXPECT_EQ(stored.view(), model.bytes());
    }
  }
}

TEST_P(HllSketch, EncodingTurnsDenseAtExactlyTheModelsLimit) {
  for (int round = 0; round < 10; ++round) {
    Registers registers{};
    for (int i = 0; i < 60; ++i) registers[(kRegisters - 100 + random_() % 130) % kRegisters] = 1;
    const std::size_t size = encode(registers).size();
    for (std::size_t limit_bytes = size - 2; limit_bytes <= size + 2; ++limit_bytes) {
      SketchModel model(empty_sketch().view(), limit_bytes);
      model.merge(registers);
      SparseLimit limit(limit_bytes);
      const String sketch = encode(registers, limit);
      ASSERT_EQ(sketch.view(), model.bytes());
      EXPECT_EQ(limit.mattered(), is_dense(sketch.view()));
    }
  }
}

TEST_P(HllSketch, AUnionTakesMoreDenseSketchesThanItQueues) {
  std::vector<String> sketches;
  Union merged;
  for (int i = 0; i < 150; ++i) {
    String& sketch = sketches.emplace_back(sketch_of_numbers(i * 10, i * 10 + 10));
    ASSERT_TRUE(i % 10 == 0 || make_dense(sketch));
    ASSERT_TRUE(merged.add(sketch.view()));
  }
  EXPECT_EQ(merged.count(), count(sketch_of_numbers(0, 1500)));
}

TEST_P(HllSketch, RunsMustCoverExactlyTheRegisters) {
  const std::string ordinary(sketch_of_numbers(0, 100).view().substr(kHeaderSize));
  std::string wraps_around;  // to the right total, in 16 bits
  for (int i = 0; i < 5; ++i) wraps_around += "\x7f\xfe\x80";
  for (const std::string& body :
       {""s, "\x7f"s, ordinary + "\x80", ordinary.substr(0, 100), odd_body(kRegisters - 1),
        odd_body(kRegisters + 1), wraps_around}) {
    String sketch = sketch_with_body(body);
    EXPECT_EQ(count(sketch), std::nullopt);
    EXPECT_FALSE(Union().add(sketch.view()));
    EXPECT_FALSE(make_dense(sketch));
    SketchModel model(sketch.view(), SparseLimit::kDefault);
    EXPECT_EQ(add_ids(sketch, {"", "x", "y", "z"}), model.add({"", "x", "y", "z"}));
    EXPECT_EQ(sketch.view(), model.bytes());
  }
}

TEST_P(HllSketch, AnXzeroThatLacksItsSecondByteReadsItAsZero) {
  EXPECT_EQ(count(sketch_with_body("\x40\xfd\x80\x7f"s)), 1);
}

}  // namespace
}  // namespace cardis::types::hll
