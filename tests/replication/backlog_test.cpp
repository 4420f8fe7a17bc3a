#include "replication/backlog.h"

#include <gmock/gmock.h>

#include <random>
#include <semaphore>
#include <thread>

#include "replication/errors.h"

namespace cardis::replication {
namespace {

std::string read_bytes(Backlog::Reader& reader, std::size_t count) {
  std::string bytes;
  const auto woken = std::make_shared<std::binary_semaphore>(0);
  while (bytes.size() < count) {
    const std::string_view more = reader.next([woken] { woken->release(); });
    if (more.empty()) woken->acquire();
    bytes += more;
  }
  return bytes;
}

TEST(Backlog, KeepsTheLastBytesForReplicasThatReconnect) {
  Backlog backlog;
  backlog.set_limits(4, 100);
  backlog.restart(1000);
  backlog.append("abcdefg");
  EXPECT_EQ(backlog.start(), 1003);
  EXPECT_EQ(backlog.end(), 1007);
  EXPECT_EQ(Backlog::Reader(backlog, 1003).next(), "defg");
  EXPECT_THROW(Backlog::Reader(backlog, 1002).next(), LinkError);
}

TEST(Backlog, KeepsWhatASlowReaderNeedsUpToTheLimit) {
  Backlog backlog;
  backlog.set_limits(4, 10);
  Backlog::Reader slow(backlog, 0);
  Backlog::Reader slower(backlog, 0);
  backlog.append("0123456789");
  EXPECT_EQ(slow.next(), "0123456789");
  backlog.append("a");
  EXPECT_THAT(slower.failure(), ::testing::HasSubstr("replica-output-limit"));
  EXPECT_EQ(backlog.start(), 7);
  EXPECT_EQ(slow.next(), "a");
}

TEST(Backlog, PutsOtherCommandsAfterEveryOffsetThatItHasPromised) {
  Backlog backlog;
  backlog.set_limits(100, 100);
  EXPECT_FALSE(backlog.interject("lost"));
  backlog.attach(50);
  backlog.interject("<1>");
  EXPECT_EQ(backlog.offset_of(54), 7);
  backlog.interject("<2>");
  backlog.receive("ab", 52);
  backlog.receive("cd", 54);
  backlog.interject("<3>", 55);
  backlog.receive("e", 55);
  EXPECT_EQ(Backlog::Reader(backlog, 0).next(), "<1>abcd<2>e<3>");
}

TEST(Backlog, IgnoresRecordsFromBeforeItWasAttached) {
  Backlog backlog;
  backlog.receive("early", 5);
  backlog.attach(10);
  backlog.receive("stale", 10);
  EXPECT_EQ(backlog.end(), 0);
}

TEST(ConcurrentBacklog, ReadersSeeEveryByteAcrossBlocks) {
  std::mt19937 random(1);
  std::string stream(1'500'000, '\0');
  for (char& byte : stream) byte = static_cast<char>(random());
  Backlog backlog;
  backlog.set_limits(1, stream.size());
  Backlog::Reader first(backlog, 0);
  Backlog::Reader ahead(backlog, 300'000);

  const std::jthread other([&] { EXPECT_TRUE(read_bytes(first, stream.size()) == stream); });
  const std::jthread writer([&] {
    for (std::size_t at = 0, size = 0; at < stream.size(); at += size) {
      size = random() % 40'000;
      backlog.append(std::string_view(stream).substr(at, size));
    }
  });
  EXPECT_TRUE(read_bytes(ahead, 1'200'000) == stream.substr(300'000));
}

}  // namespace
}  // namespace cardis::replication
