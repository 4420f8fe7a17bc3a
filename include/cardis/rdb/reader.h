#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "cardis/base/clock.h"
#include "cardis/base/error.h"
#include "cardis/types/value.h"

namespace cardis::rdb {

/// A snapshot that cannot be read. The message gives the cause and the offset.
class ReadError : public InvalidInput {
 public:
  ReadError(std::string_view cause, std::size_t offset);

  /// Where the record that could not be read begins.
  std::size_t offset() const { return offset_; }

 private:
  std::size_t offset_;
};

/// A snapshot that holds something Cardis lacks. The message names the type and the key.
class UnsupportedType : public ReadError {
 public:
  using ReadError::ReadError;
};

struct Record {
  int db;
  std::string_view key;  ///< Valid during the call only.
  types::Value value;
  std::optional<Millis> deadline;  ///< May be in the past.
  std::size_t end_offset;          ///< How much of the input has been read.
};

/// Receives a snapshot's content in file order. It may refuse something (a duplicate key, a
/// database out of range) by throwing InvalidInput, which becomes a ReadError.
class Visitor {
 public:
  virtual ~Visitor() = default;

  virtual void on_key(Record&& record) = 0;
  virtual void on_aux(std::string_view /*name*/, std::string_view /*value*/) {}
  /// How many keys the writer expected a database to have. It may be wrong, or come twice.
  virtual void on_size_hint(int /*db*/, std::uint64_t /*keys*/) {}
  /// A key that OnUnsupported::kSkip left out.
  virtual void on_skipped_key(int /*db*/, std::string_view /*key*/) {}
};

enum class OnUnsupported { kFail, kSkip };

struct ReadSummary {
  /// The snapshot's length. Whatever follows it, such as a log, was not looked at.
  std::size_t size = 0;
  /// How many items were skipped, by type name.
  std::map<std::string, std::size_t> skipped;
};

/// Whether `bytes` begin as a snapshot does, rather than as a log of commands.
bool starts_with_snapshot(std::string_view bytes);

/// Reads the snapshot at the start of `bytes`: Redis's versions 1 to 14, or Valkey's 80. Throws
/// ReadError. The checksum comes last, so what was visited is sound only once this returns.
ReadSummary read_snapshot(std::string_view bytes, Visitor& visitor,
                          OnUnsupported on_unsupported = OnUnsupported::kFail);

class SnapshotReader;

/// Reads a snapshot while it arrives, so that no more than about one value has to be buffered.
class SnapshotStream {
 public:
  SnapshotStream(Visitor& visitor, OnUnsupported on_unsupported);
  ~SnapshotStream();

  /// Visits the whole records at the start of `bytes` and returns their length. The next call must
  /// start with the rest. Throws ReadError, at the latest when told that no more will come.
  std::size_t read(std::string_view bytes, bool is_last);
  /// Complete once the last bytes have been read.
  const ReadSummary& summary() const;

 private:
  std::unique_ptr<SnapshotReader> reader_;
};

}  // namespace cardis::rdb
