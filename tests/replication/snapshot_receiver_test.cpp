#include "replication/snapshot_receiver.h"

#include <gmock/gmock.h>

#include "cardis/rdb/dump.h"
#include "rdb/rdb_support.h"
#include "replication/errors.h"

namespace cardis::replication {
namespace {

const std::string kMark(40, 'm');

std::string with_length(const std::string& snapshot) {
  return "\n$" + std::to_string(snapshot.size()) + "\r\n" + snapshot;
}
std::string with_mark(const std::string& snapshot) {
  return "\n$EOF:" + kMark + "\r\n" + snapshot + kMark;
}

struct Reception {
  Reception(std::string_view bytes, std::size_t piece, bool skip = true) {
    SnapshotReceiver receiver(keyspace, skipped, skip);
    for (std::size_t at = 0; at < bytes.size() && !complete; at += piece) {
      input.append(bytes.substr(at, piece));
      most_buffered = std::max(most_buffered, input.size());
      complete = receiver.receive(input);
    }
    stream_db = receiver.stream_db();
  }

  store::Keyspace keyspace{16};
  persistence::SkippedKeys skipped;
  Buffer input;
  bool complete = false;
  int stream_db = 0;
  std::size_t most_buffered = 0;
};

void expect_same_keys(const rdb::Loaded& expected, store::Keyspace& keyspace) {
  store::Transactor txn(keyspace);
  txn.declare_all();
  txn.begin(0, store::Mode::kNeverExpire);
  for (const auto& [name, record] : expected.keys) {
    txn.select(name.first);
    const store::Entry* entry = txn.peek(name.second);
    ASSERT_NE(entry, nullptr) << name.second;
    EXPECT_EQ(rdb::dumped(entry->value()), rdb::dumped(record.value));
    EXPECT_EQ(entry->deadline(), record.deadline.value_or(store::kNoDeadline));
  }
}

TEST(SnapshotReceiver, LoadsEachPeersSnapshotInPiecesOfAnySize) {
  for (const char* name : {"redis-7.0.rdb", "redis-8.8.rdb", "valkey-9.1.rdb"}) {
    const std::string snapshot = rdb::read_rdb_fixture(name);
    const rdb::Loaded expected(snapshot, rdb::OnUnsupported::kSkip);
    for (const std::size_t piece : {1, 7, 1000, 1'000'000}) {
      for (const auto& frame : {with_length, with_mark}) {
        Reception reception(frame(snapshot), piece);
        EXPECT_TRUE(reception.complete);
        EXPECT_TRUE(reception.input.empty());
        EXPECT_GT(reception.skipped.keys(), 0);
        expect_same_keys(expected, reception.keyspace);
      }
    }
  }
}

std::string snapshot_of_strings(int count) {
  Buffer out;
  const rdb::AuxField field{"repl-stream-db", "5"};
  rdb::write_header(out, {&field, 1});
  rdb::ChunkWriter writer;
  for (int i = 0; i < count; ++i)
    writer.write(out, 0, std::to_string(i), types::String("value"), {});
  rdb::write_trailer(out, crc64(out.view()));
  return std::string(out.view());
}

TEST(SnapshotReceiver, BuffersLittleAndLeavesTheStreamThatFollows) {
  const Reception reception(with_length(snapshot_of_strings(10'000)) + "*1\r\n", 999);
  EXPECT_EQ(reception.keyspace.count(0).keys, 10'000);
  EXPECT_EQ(reception.stream_db, 5);
  EXPECT_EQ(reception.input.view(), "*1\r\n");
  EXPECT_LT(reception.most_buffered, 2000);
}

TEST(SnapshotReceiver, NeverCompletesASnapshotThatIsCutShortOrDamaged) {
  std::string snapshot = snapshot_of_strings(100);
  const std::string framed = with_mark(snapshot);
  EXPECT_FALSE(Reception(framed.substr(0, framed.size() - 1), 50).complete);
  EXPECT_THROW(Reception(with_mark(snapshot.substr(0, 500)), 50), Divergence);
  snapshot[snapshot.find("value")] = 'V';
  EXPECT_THROW(Reception(with_length(snapshot), 50), Divergence);
  EXPECT_THROW(Reception("-ERR no\r\n", 50), LinkError);
}

TEST(SnapshotReceiver, StopsAtATypeThatCardisLacks) {
  EXPECT_THAT([] { Reception(with_mark(rdb::read_rdb_fixture("redis-8.8.rdb")), 100, false); },
              ::testing::ThrowsMessage<Divergence>(::testing::HasSubstr("skip-unsupported-types")));
}

}  // namespace
}  // namespace cardis::replication
