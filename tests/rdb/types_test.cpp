#include <gmock/gmock.h>

#include "cardis/types/bloom/bloom.h"
#include "cardis/types/dictionary/dictionary.h"
#include "cardis/types/roaring/roaring.h"
#include "cardis/types/set/set.h"
#include "rdb/rdb_support.h"
#include "rdb/value_codec.h"

namespace cardis::rdb {
namespace stored_types_test {

using namespace std::literals;
using ::testing::UnorderedElementsAre;
using namespace types;

std::vector<std::string> members_of(const Value& value) {
  std::vector<std::string> members;
  value.as<Set>()->for_each([&](std::string_view member) { members.emplace_back(member); });
  return members;
}

std::string as_string(const std::string& bytes) {
  const std::size_t size = bytes.size();
  return std::string{'\x80', '\0', '\0', static_cast<char>(size >> 8), static_cast<char>(size)} +
         bytes;
}

Value restore_listpack(const std::string& entries, char count) {
  const std::size_t size = entries.size() + 7;
  const std::string header{static_cast<char>(size), static_cast<char>(size >> 8), 0, 0, count, 0};
  return restore(with_footer("\x14" + as_string(header + entries + "\xff"), 11));
}

TEST(StoredSet, ReadsEveryLayoutThatRealServersWrote) {
  for (const char* file : {"redis-7.0.rdb", "redis-8.8.rdb", "valkey-9.1.rdb"}) {
    const Loaded loaded(read_rdb_fixture(file), OnUnsupported::kSkip);
    EXPECT_THAT(members_of(loaded.at("integers").value), UnorderedElementsAre("1", "-70000", "3"));
    EXPECT_THAT(members_of(loaded.at("few").value),
                UnorderedElementsAre("a", "5", "-100", "4000", "30000", "-8000000", "2000000000",
                                     "9000000000000", std::string(60, 'x')));
    EXPECT_THAT(members_of(loaded.at("many").value),
                UnorderedElementsAre("a", "5", std::string(100, 'x')));
  }
}

TEST(StoredSet, ReadsLongListpackEntriesWithEitherSpellingOfTheirSize) {
  const std::string medium(200, 'm');
  EXPECT_THAT(members_of(restore_listpack("\xe0\xc8" + medium + "\x01\xca", 1)),
              UnorderedElementsAre(medium));
  const std::string large(16'378, 'l');
  const std::string entry = "\xf0\xfa\x3f\0\0"s + large;
  for (const std::string& size : {"\x7f\xff"s, "\0\xff\xff"s}) {
    EXPECT_THAT(members_of(restore_listpack(entry + size, 1)), UnorderedElementsAre(large));
  }
}

TEST(StoredSet, RefusesDamage) {
  EXPECT_NO_THROW(restore_listpack("\5\1", 1));
  EXPECT_THROW(restore_listpack("\5\1", 2), InvalidInput);
  EXPECT_THROW(restore_listpack("\5\2", 1), InvalidInput);
  EXPECT_THROW(restore_listpack("\5\1\x81"
                                "5\2",
                                2),
               InvalidInput);
  EXPECT_THROW(restore_listpack("\xf5\1", 1), InvalidInput);
  EXPECT_THROW(restore_listpack("", 0), InvalidInput);
  for (const std::string& body : {"\2\0"s, "\2\2\1a\1a"s, "\x0b\x0b\3\0\0\0\1\0\0\0abc"s,
                                  "\x0b\x0a\2\0\0\0\xff\xff\xff\xff"
                                  "ab"s}) {
    EXPECT_THROW(restore(with_footer(body)), InvalidInput);
  }
}

TEST(StoredSet, AnEmptyOneInASnapshotIsDropped) {
  EXPECT_TRUE(Loaded("REDIS0004\2\1k\0\xff"s).keys.empty());
}

TEST(StoredSet, PayloadsDoNotDependOnHistory) {
  auto rising = std::make_unique<Set>();
  auto falling = std::make_unique<Set>();
  for (int i = 0; i < 100; ++i) rising->add({std::to_string(i)});
  for (int i = 999; i >= 0; --i) falling->add({std::to_string(i)});
  for (int i = 100; i < 1000; ++i) falling->remove({std::to_string(i)});
  EXPECT_EQ(dumped(std::move(rising)), dumped(std::move(falling)));
}

template <class Id>
Value sample_roaring() {
  auto value = std::make_unique<RoaringValue<Id>>();
  for (std::uint64_t id = 0; id < 1000; ++id) value->ids().add(id);
  for (const Id id : {Id{70'000}, Id{70'002}, std::numeric_limits<Id>::max()}) value->ids().add(id);
  return value;
}

Value sample_dictionary() {
  auto dictionary = std::make_unique<Dictionary>();
  for (const char* member : {"alice", "", "42"}) dictionary->assign(member);
  return dictionary;
}

Value sample_bloom() {
  auto filter = std::make_unique<Bloom>(Bloom::Options{0.001, 2, 2});
  for (const char* item : {"a", "b", "c"}) filter->add(Bloom::Hash(item));
  return filter;
}

TEST(StoredTypes, FixturesLoadAndAreStillWhatWeWrite) {
  const std::pair<const char*, Value> samples[] = {
      {"roaring32-v1.dump", sample_roaring<std::uint32_t>()},
      {"roaring64-v1.dump", sample_roaring<std::uint64_t>()},
      {"dictionary-v1.dump", sample_dictionary()},
      {"bloom-v1.dump", sample_bloom()},
  };
  for (const auto& [file, value] : samples) {
    SCOPED_TRACE(file);
    const std::string payload = read_rdb_fixture(file);
    EXPECT_EQ(dumped(value), payload);
    EXPECT_EQ(dumped(restore(payload)), payload);
    for (std::size_t size = 0; size + 10 < payload.size(); ++size) {
      EXPECT_THROW(restore(with_footer(payload.substr(0, size))), InvalidInput) << size;
    }
  }
}

std::vector<Value> large_values() {
  auto set = std::make_unique<Set>();
  auto dictionary = std::make_unique<Dictionary>();
  auto ids = std::make_unique<RoaringValue<std::uint32_t>>();
  auto filter = std::make_unique<Bloom>(Bloom::Options{0.01, 1'000'000, 2});
  for (std::uint32_t i = 0; i < 20'000; ++i) {
    const std::string member = std::string(60, 'x') + std::to_string(i);
    set->add({member});
    dictionary->assign(member);
    for (std::uint32_t j = 0; j < 30; ++j) ids->ids().add(i * 100'000 + j * 7);
    filter->add(Bloom::Hash(member));
  }
  std::vector<Value> values;
  values.emplace_back(std::move(set));
  values.emplace_back(std::move(dictionary));
  values.emplace_back(std::move(ids));
  values.emplace_back(std::move(filter));
  return values;
}

TEST(StoredTypes, LargeValuesStreamInSlicesAndReadBack) {
  for (const Value& value : large_values()) {
    std::string body;
    const auto sink = [&](std::string_view slice) {
      EXPECT_LE(slice.size(), Encoder::kSliceBytes + 16);
      body += slice;
    };
    Buffer rest;
    Encoder out(rest, sink);
    out.mark(type_of(value));
    write_value(out, value, Style::kQuick);
    EXPECT_GT(body.size(), 3 * Encoder::kSliceBytes);
    body += rest.view();
    EXPECT_TRUE(dumped(restore(with_footer(body))) == dumped(value));
  }
}

std::string edited_dictionary(std::size_t at, char byte) {
  std::string body = dumped(sample_dictionary());
  body.resize(body.size() - 10);
  body[at] = byte;
  return with_footer(body);
}

TEST(StoredTypes, ALaterLayoutIsNamedAndNotGuessedAt) {
  EXPECT_THAT([] { restore(edited_dictionary(9, 2)); },
              ::testing::ThrowsMessage<InvalidInput>(::testing::HasSubstr("cardisDIC version 2")));
}

TEST(StoredTypes, ADictionaryCannotHoldAMemberTwice) {
  const std::string id = dumped(sample_dictionary()).substr(0, 10);
  EXPECT_NO_THROW(restore(with_footer(id + "\2\2\5\1a\5\1b\0"s)));
  EXPECT_THROW(restore(with_footer(id + "\2\2\5\1a\5\1a\0"s)), InvalidInput);
}

}  // namespace stored_types_test
}  // namespace cardis::rdb
