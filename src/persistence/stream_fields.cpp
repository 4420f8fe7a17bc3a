#include "persistence/stream_fields.h"

#include "cardis/base/text.h"
#include "cardis/rdb/reader.h"

namespace cardis::persistence {
namespace {

constexpr std::string_view kStreamIdName = "repl-id";
constexpr std::string_view kStreamOffsetName = "repl-offset";
constexpr std::string_view kStreamDbName = "repl-stream-db";

struct StreamFieldReader final : rdb::Visitor {
  void on_key(rdb::Record&& /*record*/) override {}
  void on_aux(std::string_view name, std::string_view value) override {
    if (name == kStreamIdName) id = value;
    if (name == kStreamOffsetName) offset = parse_integer(value);
    if (name == kStreamDbName) db = parse_integer<int>(value);
  }

  std::optional<std::string> id;
  std::optional<std::int64_t> offset;
  std::optional<int> db;
};

}  // namespace

std::vector<std::pair<std::string_view, std::string>> stream_fields(
    const journal::StreamPosition& position) {
  return {{kStreamDbName, std::to_string(position.db)},
          {kStreamIdName, position.id},
          {kStreamOffsetName, std::to_string(position.offset)}};
}

std::optional<journal::StreamPosition> read_stream_position(std::string_view snapshot) {
  constexpr std::size_t kLongestHeader = 1024;
  StreamFieldReader fields;
  try {
    rdb::SnapshotStream(fields, rdb::OnUnsupported::kSkip)
        .read(snapshot.substr(0, kLongestHeader), false);
  } catch (const rdb::ReadError&) {
    return std::nullopt;
  }
  if (!fields.id || !fields.offset || !fields.db) return std::nullopt;
  return journal::StreamPosition{*fields.id, *fields.offset, *fields.db};
}

}  // namespace cardis::persistence
