#include <gmock/gmock.h>

#include "cardis/rdb/writer.h"
#include "rdb/rdb_support.h"

namespace cardis::rdb {
namespace {

using namespace std::literals;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using types::String;

std::string finished(Buffer& out) {
  write_trailer(out, crc64(out.view()));
  return std::string(out.view());
}

std::string snapshot_of(std::string_view value) {
  Buffer out;
  write_header(out);
  ChunkWriter().write(out, 0, "key", String(value), std::nullopt);
  return finished(out);
}

/// Version 4 has no checksum, which suits hand-made records.
std::string unchecked_snapshot(const std::string& records) {
  return "REDIS0004" + records + "\xff";
}

auto fails_with(const std::string& cause) { return ThrowsMessage<ReadError>(HasSubstr(cause)); }

TEST(Snapshot, EmptyIsByteForByteWhatRedisWrites) {
  Buffer out;
  write_header(out);
  EXPECT_EQ(finished(out), "REDIS0009\xff\x9a\xac\x7a\xbc\xfb\x0f\xad\x74");
}

TEST(Snapshot, ChunksJoinInAnyOrder) {
  Buffer first;
  ChunkWriter writer;
  writer.write(first, 0, "a", String("1"), 1234);
  writer.write(first, 5, "b", String("2"), std::nullopt);
  Buffer second;
  ChunkWriter().write(second, 0, "c", String(""), std::nullopt);

  for (const auto& [front, back] : {std::pair(&first, &second), std::pair(&second, &first)}) {
    Buffer out;
    write_header(out, {{{"note", "text"}}});
    out.append(front->view());
    out.append(back->view());
    const Loaded loaded(finished(out));
    EXPECT_EQ(loaded.aux.at("note"), "text");
    EXPECT_EQ(loaded.at("a").deadline, 1234);
    EXPECT_EQ(loaded.at("b", 5).deadline, std::nullopt);
    EXPECT_EQ(loaded.text("b", 5), "2");
    EXPECT_EQ(loaded.text("c"), "");
  }
}

TEST(Snapshot, StringsSurviveAtEveryLengthBoundary) {
  for (const std::size_t size : {0, 63, 64, 255, 256, 16383, 16384, 16385, 300'000}) {
    std::string noise;
    while (noise.size() < size) noise += static_cast<char>(crc64(std::to_string(noise.size())));
    for (const std::string& value : {noise, std::string(size, 'a')}) {
      EXPECT_EQ(Loaded(snapshot_of(value)).text("key"), value) << size;
    }
  }
}

TEST(Snapshot, CompressesBitmapsButNotSketches) {
  const std::string zeros(12'300, '\0');
  EXPECT_LT(snapshot_of(zeros).size(), 300);
  EXPECT_GT(snapshot_of("HYLL" + zeros).size(), zeros.size());
}

TEST(Snapshot, StopsBeforeALogThatFollows) {
  const std::string snapshot = snapshot_of("v");
  EXPECT_EQ(Loaded(snapshot + "*1\r\n$4\r\nPING\r\n").summary.size, snapshot.size());
}

TEST(Snapshot, RefusesEveryTruncationAndEveryFlippedBit) {
  const std::string good = snapshot_of(std::string(300, 'a'));
  for (std::size_t at = 0; at < good.size(); ++at) {
    EXPECT_THROW(Loaded(good.substr(0, at)), ReadError) << at;
    for (int bit = 0; bit < 8; ++bit) {
      std::string bad = good;
      bad[at] = static_cast<char>(bad[at] ^ 1 << bit);
      if (bad.starts_with("REDIS0001")) continue;  // a version that has no checksum
      EXPECT_THROW(Loaded{bad}, ReadError) << at << " bit " << bit;
    }
  }
}

TEST(Snapshot, AcceptsAZeroChecksum) {
  std::string snapshot = snapshot_of("v");
  snapshot.replace(snapshot.size() - 8, 8, 8, '\0');
  EXPECT_EQ(Loaded(snapshot).text("key"), "v");
}

TEST(Snapshot, ErrorsGiveCauseKeyAndOffset) {
  EXPECT_THAT([] { Loaded("*1\r\n"); }, fails_with("not an RDB snapshot (at offset 0)"));
  for (const char* magic : {"REDIS0000", "REDIS0015", "REDIS0080", "VALKEY081", "REDIS00x9"}) {
    EXPECT_THAT([&] { Loaded{magic}; }, fails_with("version \""s + magic + "\" is not supported"));
  }
  EXPECT_THAT([] { Loaded(unchecked_snapshot("\0\2k\n\x3fv"s)); },
              fails_with("key \"k\\n\" in database 0: the data ends too soon (at offset 9)"));
  EXPECT_THAT([] { Loaded(unchecked_snapshot("\0\1k\1v\0\1k\1v"s)); },
              fails_with("duplicate key (at offset 14)"));
  EXPECT_THAT([] { Loaded(unchecked_snapshot("\x63\1k")); }, fails_with("99 is not a known type"));
}

TEST(Snapshot, DeclaredLengthsAreNotBelieved) {
  const std::string huge = "\x80\x7f\xff\xff\xff";
  EXPECT_THAT([&] { Loaded(unchecked_snapshot("\0\1k"s + huge)); }, fails_with("ends too soon"));
  EXPECT_THAT([&] { Loaded(unchecked_snapshot("\2\1k"s + huge)); }, fails_with("ends too soon"));
  EXPECT_THAT([&] { Loaded(unchecked_snapshot("\0\1k\xc3\2"s + huge + "\0a"s)); },
              fails_with("compressed string is damaged"));
}

TEST(Snapshot, ReadsRecordsThatOnlyOldOrClusteredServersWrite) {
  const std::string scores = "\3\1z\2\1a\0031.5\1b\xfe";
  const std::string hints = "\xf4\1\2\3\xf9\7";
  const Loaded loaded(unchecked_snapshot(scores + hints + "\xfd\2\0\0\0\0\xc0\7\1v"s),
                      OnUnsupported::kSkip);
  EXPECT_EQ(loaded.at("7").deadline, 2000);
  EXPECT_EQ(loaded.summary.skipped.at("zset"), 1);
}

struct PeerFile {
  std::string name;
  std::map<std::string, std::size_t> skipped;
};

TEST(Snapshot, ReadsWhatRealServersWrote) {
  for (PeerFile file : std::initializer_list<PeerFile>{
           {"redis-7.0.rdb", {}},
           {"valkey-9.1.rdb", {}},
           {"redis-8.8.rdb", {{"array", 1}, {"vectorset version 0", 1}}}}) {
    SCOPED_TRACE(file.name);
    const std::string bytes = read_rdb_fixture(file.name);
    const Loaded loaded(bytes, OnUnsupported::kSkip);
    file.skipped.insert(
        {{"list", 1}, {"zset", 2}, {"hash", 4}, {"stream", 1}, {"function library", 1}});
    EXPECT_EQ(loaded.summary.skipped, file.skipped);
    EXPECT_EQ(loaded.summary.size, bytes.size());
    EXPECT_EQ(loaded.aux.at("redis-bits"), "64");
    EXPECT_EQ(loaded.text("text"), "hello");
    EXPECT_EQ(loaded.text("small"), "-7");
    EXPECT_EQ(loaded.text("medium"), "30000");
    EXPECT_EQ(loaded.text("large"), "-2000000000");
    EXPECT_EQ(loaded.text("packed"), std::string(100, 'x'));
    EXPECT_EQ(loaded.at("packed").deadline, 4102444800000);
    EXPECT_EQ(loaded.text("bitmap"), std::string(100'000, '\0') + "\x80");
    EXPECT_EQ(loaded.text("sketch").substr(16), "\x60\xf3\x80\x50\xb1\x84\x4b\xfb\x80\x42\x5a");
    EXPECT_EQ(loaded.text("elsewhere", 9), "1");
    EXPECT_THROW(Loaded{bytes}, UnsupportedType);
  }
}

TEST(Snapshot, NamesAnUnsupportedTypeAndItsKey) {
  EXPECT_THAT([] { Loaded(unchecked_snapshot("\xfe\3\1\4jobs\1\1a")); },
              ThrowsMessage<UnsupportedType>(
                  AllOf(HasSubstr("key \"jobs\" in database 3"), HasSubstr("type: list"))));
}

TEST(Payload, IsByteForByteWhatRedisAccepts) {
  const std::string payload = "\0\5hello\x09\0\xb3\x80\x8e\xba\x31\xb2\x43\xbb"s;
  EXPECT_EQ(dumped(String("hello")), payload);
  EXPECT_EQ(restore(payload).as<String>()->view(), "hello");
}

TEST(Payload, IsCheckedBeforeItIsParsed) {
  const auto refused = [](const std::string& payload, const char* message) {
    EXPECT_THAT([&] { restore(payload); }, ThrowsMessage<InvalidInput>(::testing::StrEq(message)));
  };
  const char* const wrong = "DUMP payload version or checksum are wrong";
  EXPECT_NO_THROW(restore(with_footer("\0\1a"s, 14)));
  EXPECT_NO_THROW(restore(with_footer("\0\1a"s, 80)));
  refused("short", wrong);
  refused(with_footer("\0\1a"s, 15), wrong);
  refused("x" + with_footer("\0\1a"s), wrong);
  refused(with_footer(""), "Bad data format");
  refused(with_footer("\0\2a"s), "Bad data format");
  refused(with_footer("\x63\1a"), "Bad data format");
  refused(with_footer("\1\1\1a"), "Bad data format: the type list is not supported");
}

}  // namespace
}  // namespace cardis::rdb
