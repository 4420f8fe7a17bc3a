#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "cardis/base/crc64.h"
#include "cardis/base/file_system.h"
#include "cardis/rdb/dump.h"
#include "cardis/rdb/reader.h"

namespace cardis::rdb {

inline std::string read_rdb_fixture(const std::string& name) {
  const auto file = local_file_system().map(CARDIS_SOURCE_DIR "/tests/fixtures/rdb/" + name);
  return std::string(file->bytes());
}

inline std::string dumped(const types::Value& value) {
  Buffer out;
  dump(out, value);
  return std::string(out.view());
}

/// Makes a payload of a type byte and a value.
inline std::string with_footer(std::string_view body, char version = 9) {
  std::string payload = std::string(body) + version + '\0';
  const std::uint64_t checksum = crc64(payload);
  return payload.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
}

/// Everything in a snapshot.
struct Loaded final : Visitor {
  explicit Loaded(std::string_view bytes, OnUnsupported on_unsupported = OnUnsupported::kFail)
      : summary(read_snapshot(bytes, *this, on_unsupported)) {}

  void on_key(Record&& record) override {
    const std::string key(record.key);
    if (!keys.emplace(std::pair(record.db, key), std::move(record)).second) {
      throw InvalidInput("duplicate key");
    }
  }
  void on_aux(std::string_view name, std::string_view value) override { aux.emplace(name, value); }

  const Record& at(const std::string& key, int db = 0) const { return keys.at({db, key}); }
  std::string_view text(const std::string& key, int db = 0) const {
    return at(key, db).value.as<types::String>()->view();
  }

  std::map<std::pair<int, std::string>, Record> keys;
  std::map<std::string, std::string> aux;
  ReadSummary summary;
};

}  // namespace cardis::rdb
