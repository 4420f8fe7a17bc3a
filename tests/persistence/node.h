#pragma once

#include <gmock/gmock.h>

#include <chrono>
#include <map>
#include <string>
#include <thread>

#include "cardis/base/log.h"
#include "cardis/commands/host.h"
#include "cardis/persistence/persistence.h"
#include "cardis/rdb/dump.h"
#include "persistence/saver.h"
#include "support/simulated_disk.h"
#include "support/test_client.h"

namespace cardis::persistence {

using testing::SimulatedDisk;
using Files = SimulatedDisk::Files;
using ::testing::HasSubstr;
using ::testing::StartsWith;

inline const std::string kDump = "d/dump.rdb";
inline const std::string kLog = "d/appendonlydir/appendonly.aof";
inline const std::string kManifest = kLog + ".manifest";

inline config::Settings logged_settings() {
  return {.databases = 2, .dir = "d", .appendfsync = config::FsyncPolicy::kAlways};
}

inline config::Settings unlogged_settings() {
  config::Settings settings = logged_settings();
  settings.appendonly = false;
  return settings;
}

/// Every key, with its deadline and the bytes of its value.
using Digest = std::map<std::string, std::string>;

inline Digest digest_of(store::Keyspace& keyspace) {
  Digest digest;
  store::Transactor txn(keyspace);
  txn.declare_all();
  txn.begin(0, store::Mode::kNeverExpire);
  for (int db = 0; db < keyspace.database_count(); ++db) {
    txn.select(db);
    const auto add = [&](const store::Entry& entry) {
      Buffer value;
      rdb::dump(value, entry.value());
      digest[std::to_string(db).append(entry.key())] =
          std::to_string(entry.deadline()).append(value.view());
    };
    for (std::uint64_t cursor = 0; (cursor = txn.scan(cursor, 1000, add)) != 0;) {
    }
  }
  return digest;
}

/// A server without sockets or persistence.
struct BareNode {
  explicit BareNode(const config::Settings& settings = logged_settings()) : config(settings) {
    log::set_level(log::Level::kNothing);
  }

  std::string run(std::string_view line) { return client.run(line); }
  Digest digest() { return digest_of(instance.keyspace); }

  ManualClock clock{testing::TestInstance::kStart};
  config::Config config;
  commands::Host instance{config, clock};
  testing::TestClient client{instance};
};

/// One with a simulated disk. `Keeper` is Persistence, or Saver for tests that want no threads.
template <class Keeper>
struct DiskNode : BareNode {
  explicit DiskNode(const Files& files = {}, const config::Settings& settings = logged_settings())
      : BareNode(settings), disk(files), keeper(instance, disk) {
    if constexpr (std::is_same_v<Keeper, Persistence>) instance.persistence = &keeper;
  }

  bool may_stop(Persistence::FinalSave choice = Persistence::FinalSave::kIfConfigured,
                bool force = false) {
    const auto verdict = std::make_shared<std::promise<bool>>();
    keeper.prepare_to_stop(choice, force, [verdict](bool may) { verdict->set_value(may); });
    return verdict->get_future().get();
  }

  SimulatedDisk disk;
  Keeper keeper;
};

using Node = DiskNode<Persistence>;
using StillNode = DiskNode<Saver>;

/// Waits for what a background thread should bring about.
inline bool eventually(FunctionRef<bool()> condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

/// Bytes that do not compress.
inline std::string noise(std::size_t size) {
  std::mt19937 random(1);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

/// Commands in RESP, as Redis logs them.
inline std::string bare_log(std::initializer_list<std::string_view> lines) {
  Buffer out;
  for (const std::string_view line : lines) {
    const std::vector<std::string> words = *split_words(line);
    resp::append_command(out, std::vector<std::string_view>(words.begin(), words.end()));
  }
  return std::string(out.view());
}

/// The snapshot of some other server that ran these commands.
inline std::string snapshot_after(std::initializer_list<std::string_view> lines) {
  StillNode node({}, unlogged_settings());
  for (const std::string_view line : lines) node.run(line);
  node.keeper.save();
  return node.disk.files()[kDump];
}

}  // namespace cardis::persistence
