#include "cardis/engine/snapshots.h"

#include <fmt/core.h>

#include "cardis/base/crc64.h"
#include "cardis/base/text.h"
#include "cardis/engine/omissions.h"
#include "cardis/store/snapshot.h"
#include "cardis/store/transaction.h"
#include "engine/persistence/prefetching_loader.h"

namespace cardis::engine {
namespace {

void encode_entry(store::Chunk& chunk, int db, const store::Entry& entry) {
  const auto deadline = entry.has_deadline() ? std::optional(entry.deadline()) : std::nullopt;
  rdb::ChunkWriter(chunk.db).write(chunk.bytes, db, entry.key(), entry.value(), deadline);
  chunk.db = db;
}

}  // namespace

KeyLoader::KeyLoader(store::Keyspace& keyspace, const LoadOptions& options)
    : txn_(keyspace), database_count_(keyspace.database_count()), options_(options) {
  txn_.declare_all();
  txn_.begin(options.now.value_or(system_clock().now()), store::Mode::kReplay);
}

void KeyLoader::on_key(rdb::Record&& record) {
  if (options_.file != nullptr) options_.file->done_before(record.end_offset);
  if (record.db >= database_count_) {
    throw InvalidInput(
        fmt::format("there are keys in database {}; raise the setting `databases`", record.db));
  }
  if (record.deadline && options_.now && *record.deadline < *options_.now) return;
  txn_.select(record.db);
  if (txn_.peek(record.key) != nullptr) {
    throw InvalidInput(fmt::format("key {} appears twice", quote(record.key.substr(0, 200))));
  }
  txn_.put(record.key, std::move(record.value), record.deadline.value_or(store::kNoDeadline));
  txn_.settle();
}

void KeyLoader::on_skipped_key(int db, std::string_view key) {
  if (options_.omissions != nullptr) options_.omissions->note_key(db, key);
}

void write_snapshot(store::Keyspace& keyspace, const SnapshotHooks& hooks) {
  std::uint64_t checksum = 0;
  const auto write = [&](std::string_view bytes) {
    checksum = crc64(bytes, checksum);
    hooks.write(bytes);
  };
  const auto encode = [&](store::Chunk& chunk, int db, const store::Entry& entry) {
    if (hooks.inspect) hooks.inspect(entry.value());
    encode_entry(chunk, db, entry);
  };
  Buffer ends;
  {
    store::Snapshot snapshot(keyspace, encode,
                             [&] { rdb::write_header(ends, hooks.at_instant()); });
    write(ends.view());
    for (auto chunk = snapshot.next(); !chunk.empty(); chunk = snapshot.next()) write(chunk);
  }
  ends.clear();
  rdb::write_trailer(ends, checksum);
  hooks.write(ends.view());
}

rdb::ReadSummary load_snapshot(std::string_view bytes, store::Keyspace& keyspace,
                               const LoadOptions& options) {
  KeyLoader loader(keyspace, options);
  PrefetchingLoader prefetching(keyspace, loader);
  try {
    rdb::ReadSummary summary = rdb::read_snapshot(bytes, prefetching, options.on_unsupported);
    prefetching.flush();
    return summary;
  } catch (const rdb::ReadError&) {
    prefetching.flush();
    throw;
  }
}

}  // namespace cardis::engine
