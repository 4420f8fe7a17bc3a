#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "cardis/base/buffer.h"
#include "cardis/base/clock.h"
#include "cardis/base/function_ref.h"
#include "cardis/types/value.h"

/// Redis's snapshot and DUMP formats, over bytes in memory.
///
/// A snapshot is a header, any number of chunks of keys in any order, and a trailer.
namespace cardis::rdb {

/// A named note about the snapshot as a whole. Readers pass over names they do not know.
struct AuxField {
  std::string_view name;
  std::string_view value;
};

void write_header(Buffer& out, std::span<const AuxField> fields = {});

/// Tells readers how large a database is. It goes after the header, and need not be exact.
void write_size_hint(Buffer& out, int db, std::size_t keys, std::size_t keys_with_deadline);

/// Appends keys to one chunk. A chunk names its databases itself, so it does not depend on the
/// chunks before it: use a new writer for each.
class ChunkWriter {
 public:
  /// To continue a chunk, give the database of its last key.
  explicit ChunkWriter(int last_db = -1) : db_(last_db) {}

  /// With a `sink`, `out` is emptied into that whenever it has grown to a few hundred kilobytes.
  void write(Buffer& out, int db, std::string_view key, const types::Value& value,
             std::optional<Millis> deadline,
             std::optional<FunctionRef<void(std::string_view)>> sink = std::nullopt);

 private:
  int db_;
};

/// `checksum` is the crc64() of every byte of the snapshot before the trailer.
void write_trailer(Buffer& out, std::uint64_t checksum);

}  // namespace cardis::rdb
