#include "cardis/journal/manifest.h"

#include <gtest/gtest.h>

#include "cardis/base/error.h"

namespace cardis::journal {
namespace {

Manifest sample_manifest() {
  return {.base = Manifest::Part{"my \"log\".2.base.rdb", 2},
          .increments = {{"a.2.incr.aof", 2}, {"a.3.incr.aof", 3}},
          .covers = {1, 0xfedcba9876543210},
          .replaced_by = 7,
          .synced = Manifest::Extent{3, 900},
          .saved = Manifest::Extent{2, 75},
          .stream = StreamPosition{"0a1b", 1234, 5}};
}

TEST(Manifest, ReadsBackWhatItWrites) {
  EXPECT_EQ(Manifest::parse(sample_manifest().text()), sample_manifest());
}

TEST(Manifest, ReadsRedissOwn) {
  EXPECT_EQ(Manifest::parse("# a comment\n"
                            "file a.2.base.rdb seq 2 type b\r\n\n"
                            "file a.1.incr.aof seq 1 type h\n"
                            "type i seq 2 file a.2.incr.aof startoffset 0 endoffset 9"),
            (Manifest{.base = Manifest::Part{"a.2.base.rdb", 2},
                      .increments = {{"a.2.incr.aof", 2}},
                      .foreign = true}));
}

TEST(Manifest, RefusesNonsense) {
  for (const char* text :
       {"", "file a seq 1", "file a seq x type i", "file a seq 1 type", "file ../a seq 1 type b",
        "file a seq 1 type b\nfile b seq 2 type b", "file a seq 2 type i\nfile b seq 2 type i"}) {
    EXPECT_THROW(Manifest::parse(text), InvalidInput) << text;
  }
}

TEST(Manifest, NoFlippedBitOrTruncationChangesTheFiles) {
  const std::string intact = sample_manifest().text();
  for (std::size_t size = 0; size < intact.size(); ++size) {
    EXPECT_THROW(Manifest::parse(intact.substr(0, size)), InvalidInput) << size;
  }
  for (std::size_t bit = 0; bit < intact.size() * 8; ++bit) {
    std::string text = intact;
    text[bit / 8] = static_cast<char>(text[bit / 8] ^ (1 << bit % 8));
    try {
      EXPECT_EQ(Manifest::parse(text).parts(), sample_manifest().parts()) << bit;
    } catch (const InvalidInput&) {
      continue;
    }
  }
}

}  // namespace
}  // namespace cardis::journal
