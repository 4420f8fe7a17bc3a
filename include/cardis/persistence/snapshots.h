#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cardis/base/clock.h"
#include "cardis/base/file_system.h"
#include "cardis/base/function_ref.h"
#include "cardis/persistence/skipped_keys.h"
#include "cardis/rdb/reader.h"
#include "cardis/rdb/writer.h"
#include "cardis/store/prefetcher.h"
#include "cardis/store/transactor.h"

/// A keyspace to RDB bytes and back, for snapshot files, log bases and replicas alike.
namespace cardis::persistence {

struct SnapshotHooks {
  /// Runs at the snapshot's instant, with every stripe locked, so it must do no I/O. It returns the
  /// header's fields, whose text must last until the first call of `write`.
  FunctionRef<std::span<const rdb::AuxField>()> at_instant;
  /// Receives the bytes in order, with no stripe locked. It may throw to give up.
  FunctionRef<void(std::string_view bytes)> write;
  /// Optional. Sees each value before `write` gets its bytes, on any thread, and must not wait.
  std::function<void(const types::Value&)> inspect;
};

/// Writes the keyspace as it is at one instant, while clients go on. One runs at a time, so in a
/// server go through Persistence.
void write_snapshot(store::Keyspace& keyspace, const SnapshotHooks& hooks);

struct LoadOptions {
  rdb::OnUnsupported on_unsupported = rdb::OnUnsupported::kFail;
  /// Keys that had expired by this time are left out. Unset it if a log or a primary's stream will
  /// follow, since that may yet make them persistent.
  std::optional<Millis> now;
  /// The file that the bytes are in, if any, to be told how far reading has got.
  MappedFile* file = nullptr;
  /// If set, it is told of each key that is left out as unsupported.
  SkippedKeys* skipped = nullptr;
};

/// Puts keys in a keyspace that no other thread uses. They are all there once it is destroyed.
class KeyLoader : public rdb::Visitor {
 public:
  KeyLoader(store::Keyspace& keyspace, const LoadOptions& options);

  /// Keys go in a few records late, once the CPU has fetched their table slots: with small values,
  /// waiting for each slot would take longer than all the rest of a load. Both throw rdb::ReadError
  /// for a key that cannot be loaded.
  void on_key(rdb::Record&& record) override;
  void flush();

  void on_skipped_key(int db, std::string_view key) override;
  void on_size_hint(int db, std::uint64_t keys) override;

 private:
  struct Held {
    std::string name;
    store::Key key;
    int db;  ///< In range, even if the record's is not.
    rdb::Record record;
  };

  struct Size {
    std::uint64_t hinted = 0;
    std::uint64_t reserved = store::kStripeCount;  ///< Fewer keys than this need no preparing.
    std::uint64_t loaded = 0;
  };

  void grow_toward_hint(Size& size);
  void load_oldest();
  void load(const store::Key& key, rdb::Record& record);

  store::Transactor txn_;
  store::Prefetcher prefetcher_;
  int database_count_;
  LoadOptions options_;
  std::vector<Size> sizes_;
  std::array<Held, 16> ring_{};
  std::size_t taken_ = 0;
  std::size_t loaded_ = 0;
  std::size_t loaded_offset_ = 0;
};

/// Adds a snapshot's keys to a keyspace that no other thread uses. Throws rdb::ReadError, leaving
/// there the keys that came before the fault.
rdb::ReadSummary load_snapshot(std::string_view bytes, store::Keyspace& keyspace,
                               const LoadOptions& options = {});

}  // namespace cardis::persistence
