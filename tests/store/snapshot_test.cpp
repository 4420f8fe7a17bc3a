#include "cardis/store/snapshot.h"

#include <format>
#include <random>
#include <sstream>

#include "store/store_test.h"

namespace cardis::store {
namespace {

void encode_as_line(Chunk& chunk, const SavedKey& key, std::optional<Sink> sink) {
  const std::string_view text = key.value.as<types::String>()->view();
  EXPECT_EQ(sink.has_value(), Snapshot::is_large(key.value));
  chunk.bytes.append(std::format("{} {} {}\n", key.db, key.name, text));
}

void drain(Snapshot& snapshot) {
  while (snapshot.step([](std::string_view) {})) {
  }
}

class Snapshots : public StoreTest {
 protected:
  void SetUp() override {
    lock_all();
    for (int i = 0; i < 4000; ++i) {
      const std::string key = std::to_string(i / 2);
      txn.select(i % 2);
      const std::size_t size = i % 1000 == 7 ? 200'000 : 1000;
      original[{i % 2, key}] = text_of(put(key, key + std::string(size, 'x')));
    }
    txn.release();
  }

  /// Reads a whole snapshot, making `change` before each chunk.
  Contents read_while(FunctionRef<void(int chunk)> change) {
    Snapshot snapshot(keyspace, encode_as_line, [] {});
    Contents contents;
    for (int chunk = 0;; ++chunk) {
      lock_all();
      change(chunk);
      txn.release();
      std::stringstream lines;
      if (!snapshot.step([&](std::string_view bytes) { lines << bytes; })) return contents;
      int db = 0;
      for (std::string key, value; lines >> db >> key >> value;) {
        EXPECT_TRUE(contents.try_emplace({db, key}, value).second) << key << " came twice";
      }
    }
  }

  void change_at_random() {
    for (int i = 0; i < 300; ++i) {
      const std::string key = std::to_string(random() % 3000);
      txn.select(static_cast<int>(random() % 2));
      const Entry* entry = txn.find(key);
      if (entry == nullptr || i % 3 == 0) {
        put(key, "new");
      } else if (i % 3 == 1) {
        txn.edit(*entry).as<types::String>()->append("edited");
      } else {
        txn.erase(*entry);
      }
    }
  }

  std::mt19937 random{5};
  Contents original;
};

TEST_F(Snapshots, ShowOneInstantWhateverChangesAfterIt) {
  EXPECT_EQ(read_while([&](int) { change_at_random(); }), original);
  EXPECT_EQ(keyspace.snapshot_backlog(), 0U);
}

TEST_F(Snapshots, OutliveAFlushAtAnyPoint) {
  for (const int flush_at : {0, 3, 9, 15}) {
    const Contents seen = read_while([&](int chunk) {
      change_at_random();
      if (chunk >= flush_at) txn.flush(chunk % 2);
    });
    EXPECT_EQ(seen, original) << flush_at;
    lock_all();
    txn.flush(0);
    txn.flush(1);
    SetUp();
  }
}

TEST_F(Snapshots, IgnoreDataThatReplacesTheirs) {
  Keyspace loaded(2);
  Transactor loader(loaded);
  loader.declare("loaded");
  loader.begin(kNow);
  loader.put("loaded", types::String("v"));
  loader.release();

  const auto replace = [&](int chunk) {
    if (chunk == 2) txn.replace_all(loaded);
  };
  EXPECT_EQ(read_while(replace), original);
  EXPECT_EQ(read_while([](int) {}), (Contents{{{0, "loaded"}, "v"}}));
}

TEST_F(Snapshots, AreWholeAfterAnyNumberWereAbandoned) {
  for (int abandoned = 0; abandoned < 5; ++abandoned) {
    for (int i = 0; i < abandoned; ++i) {
      Snapshot snapshot(keyspace, encode_as_line, [] {});
      for (int chunk = 0; chunk < 4 * i; ++chunk) EXPECT_TRUE(snapshot.step([](auto) {}));
    }
    EXPECT_EQ(read_while([](int) {}), original) << abandoned;
  }
}

TEST_F(Snapshots, ShareALargeValueAndLeaveItsWriterACopy) {
  lock_all();
  txn.select(0);
  const std::string text(9 << 20, 'x');
  original[{0, "huge"}] = text;
  const char* const bytes = put("huge", text).value().as<types::String>()->data();
  txn.release();
  const Contents seen = read_while([&](int chunk) {
    if (chunk != 0) return;
    const Entry& entry = *txn.find("huge");
    txn.set_deadline(entry, kNow + 1);
    EXPECT_EQ(entry.value().as<types::String>()->data(), bytes) << "nothing needed a copy yet";
    txn.edit(entry).as<types::String>()->append("y");
    EXPECT_EQ(keyspace.snapshot_backlog(), 0U);
  });
  EXPECT_TRUE(seen == original);
}

TEST_F(Snapshots, AreAbandonedIfTheyStallWhileWritersPutAsideTooMuch) {
  const auto overwrite = [&] {
    lock_all();
    for (int i = 0; i < 1000; ++i) put("key" + std::to_string(i), std::string(100'000, 'x'));
    txn.release();
  };
  overwrite();
  keyspace.stall_time = std::chrono::hours(1);
  {
    Snapshot moving(keyspace, encode_as_line, [] {});
    overwrite();
    EXPECT_GT(keyspace.snapshot_backlog(), keyspace.most_snapshot_backlog());
    drain(moving);
  }
  keyspace.stall_time = {};
  Snapshot stalled(keyspace, encode_as_line, [] {});
  overwrite();
  EXPECT_EQ(keyspace.snapshot_backlog(), 0U);
  EXPECT_THROW(drain(stalled), std::runtime_error);
}

TEST_F(Snapshots, FailRatherThanAWriteIfMemoryRunsOut) {
  Snapshot snapshot(keyspace, [](auto&&...) { throw std::bad_alloc(); }, [] {});
  lock_all();
  EXPECT_EQ(text_of(put("7", "new")), "new");
  txn.release();
  EXPECT_ANY_THROW(drain(snapshot));
}

}  // namespace
}  // namespace cardis::store
