#include "cardis/store/snapshot.h"

#include <random>
#include <sstream>

#include "store/store_test.h"

namespace cardis::store {
namespace {

void encode_as_line(Chunk& chunk, int db, const Entry& entry) {
  chunk.bytes.append(std::to_string(db) + ' ' + std::string(entry.key()) + ' ' + text_of(entry) +
                     '\n');
}

class Snapshots : public StoreTest {
 protected:
  void SetUp() override {
    lock_all();
    for (int i = 0; i < 4000; ++i) {
      const std::string key = std::to_string(i / 2);
      txn.select(i % 2);
      original[{i % 2, key}] = text_of(put(key, key + std::string(1000, 'x')));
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
      std::istringstream lines{std::string(snapshot.next())};
      if (lines.view().empty()) return contents;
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
      for (int chunk = 0; chunk < 4 * i; ++chunk) EXPECT_FALSE(snapshot.next().empty());
    }
    EXPECT_EQ(read_while([](int) {}), original) << abandoned;
  }
}

}  // namespace
}  // namespace cardis::store
