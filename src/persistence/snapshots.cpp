#include "cardis/persistence/snapshots.h"

#include <format>
#include <thread>

#include "cardis/base/crc64.h"
#include "cardis/base/text.h"
#include "cardis/persistence/skipped_keys.h"
#include "cardis/store/snapshot.h"
#include "cardis/store/transaction.h"

namespace cardis::persistence {
namespace {

void encode_key(store::Chunk& chunk, const store::SavedKey& key, std::optional<store::Sink> sink) {
  const bool expires = key.deadline != store::kNoDeadline;
  rdb::ChunkWriter(chunk.db).write(chunk.bytes, key.db, key.name, key.value,
                                   expires ? std::optional(key.deadline) : std::nullopt, sink);
  chunk.db = key.db;
}

}  // namespace

KeyLoader::KeyLoader(store::Keyspace& keyspace, const LoadOptions& options)
    : txn_(keyspace),
      prefetcher_(keyspace),
      database_count_(keyspace.database_count()),
      options_(options),
      sizes_(static_cast<std::size_t>(database_count_)) {
  txn_.declare_all();
  txn_.begin(options.now.value_or(system_clock().now()), store::Mode::kNeverExpire);
}

void KeyLoader::on_key(rdb::Record&& record) {
  if (taken_ - loaded_ == ring_.size()) load_oldest();
  Held& held = ring_[taken_++ % ring_.size()];
  held.name = record.key;
  held.key = store::Key(record.key);
  held.db = std::min(record.db, database_count_ - 1);
  held.record = std::move(record);
  held.record.key = held.key.name = held.name;

  prefetcher_.fetch_stripe(held.db, held.key);
  const Held& half_way = ring_[(taken_ + ring_.size() / 2) % ring_.size()];
  prefetcher_.fetch_slot(half_way.db, half_way.key);
}

void KeyLoader::on_size_hint(int db, std::uint64_t keys) {
  if (db < database_count_) sizes_[static_cast<std::size_t>(db)].hinted = keys;
}

/// A hint is believed only as far as the keys so far bear it out.
void KeyLoader::grow_toward_hint(Size& size) {
  constexpr std::uint64_t kMostGrowth = 32;
  if (++size.loaded < size.reserved || size.reserved >= size.hinted) return;
  size.reserved = std::min(size.hinted, kMostGrowth * size.loaded);
  txn_.reserve(size.reserved);
}

void KeyLoader::flush() {
  while (loaded_ < taken_) load_oldest();
}

void KeyLoader::load_oldest() {
  Held& held = ring_[loaded_++ % ring_.size()];
  const std::size_t offset = std::exchange(loaded_offset_, held.record.end_offset);
  try {
    load(held.key, held.record);
  } catch (const InvalidInput& error) {
    taken_ = loaded_;  // Nothing after a fault is loaded.
    throw rdb::ReadError(error.what(), offset);
  }
}

void KeyLoader::load(const store::Key& key, rdb::Record& record) {
  if (options_.file != nullptr) options_.file->done_before(record.end_offset);
  if (record.db >= database_count_) {
    throw InvalidInput(
        std::format("there are keys in database {}; raise the setting `databases`", record.db));
  }
  if (record.deadline && options_.now && *record.deadline < *options_.now) return;
  txn_.select(record.db);
  grow_toward_hint(sizes_[static_cast<std::size_t>(record.db)]);
  txn_.know(key);
  if (txn_.peek(record.key) != nullptr) {
    throw InvalidInput(std::format("key {} appears twice", quote(record.key.substr(0, 200))));
  }
  txn_.put(record.key, std::move(record.value), record.deadline.value_or(store::kNoDeadline));
  txn_.settle();
}

void KeyLoader::on_skipped_key(int db, std::string_view key) {
  if (options_.skipped != nullptr) options_.skipped->note_key(db, key);
}

void write_snapshot(store::Keyspace& keyspace, const SnapshotHooks& hooks) {
  std::uint64_t checksum = 0;
  const auto write = [&](std::string_view bytes) {
    checksum = crc64(bytes, checksum);
    hooks.write(bytes);
  };
  const auto encode = [&](store::Chunk& chunk, const store::SavedKey& key,
                          std::optional<store::Sink> sink) {
    if (hooks.inspect) hooks.inspect(key.value);
    encode_key(chunk, key, sink);
  };

  Buffer ends;
  {
    store::Snapshot snapshot(keyspace, encode,
                             [&] { rdb::write_header(ends, hooks.at_instant()); });
    for (int db = 0; db < keyspace.database_count(); ++db) {
      const auto [keys, keys_with_deadline] = keyspace.count(db);
      if (keys > 0) rdb::write_size_hint(ends, db, keys, keys_with_deadline);
    }
    write(ends.view());
    const auto write_and_give_way = [&](std::string_view bytes) {
      write(bytes);
      // A loop that shares this core would otherwise wait out a whole time slice, or for a stripe
      // that this thread was holding when its slice ended.
      std::this_thread::yield();
    };
    while (snapshot.step(write_and_give_way)) {
    }
  }
  ends.clear();
  rdb::write_trailer(ends, checksum);
  hooks.write(ends.view());
}

rdb::ReadSummary load_snapshot(std::string_view bytes, store::Keyspace& keyspace,
                               const LoadOptions& options) {
  KeyLoader loader(keyspace, options);
  try {
    rdb::ReadSummary summary = rdb::read_snapshot(bytes, loader, options.on_unsupported);
    loader.flush();
    return summary;
  } catch (const rdb::ReadError&) {
    loader.flush();
    throw;
  }
}

}  // namespace cardis::persistence
