#include "cardis/rdb/reader.h"

#include <charconv>
#include <format>
#include <utility>

#include "cardis/base/crc64.h"
#include "cardis/base/text.h"
#include "rdb/module_value.h"
#include "rdb/value_codec.h"

namespace cardis::rdb {
namespace {

constexpr std::string_view kRedisMagic = "REDIS";
constexpr std::string_view kValkeyMagic = "VALKEY";
// The checksum trails the parser by about this much, so it reads bytes that are still in cache.
constexpr std::size_t kChecksumStride = std::size_t{128} << 10;
constexpr std::size_t kQuotedKeyBytes = 200;

}  // namespace

class SnapshotReader {
 public:
  SnapshotReader(Visitor& visitor, OnUnsupported on_unsupported)
      : visitor_(visitor), on_unsupported_(on_unsupported) {}

  std::size_t read(std::string_view bytes, bool is_last) {
    if (ended_ || (!is_last && bytes.size() < worth_retrying_)) return 0;
    bytes_ = bytes;
    in_ = Decoder(bytes);
    record_offset_ = checksummed_ = 0;
    try {
      read_records();
      ended_ = true;
      record_offset_ = in_.offset();
    } catch (const ReadError&) {
      throw;
    } catch (const InvalidInput& error) {
      if (is_last) throw ReadError(error.what(), offset_of_record());
      // The record may just be unfinished. Waiting for twice the bytes keeps a long one linear.
      checksum_up_to(record_offset_);
      worth_retrying_ = 2 * (bytes.size() - record_offset_);
    }
    summary_.size += record_offset_;
    return record_offset_;
  }

  const ReadSummary& summary() const { return summary_; }

 private:
  void read_records() {
    if (summary_.size == 0) read_magic();
    while (read_record()) {
      if (in_.offset() - checksummed_ >= kChecksumStride) checksum_up_to(in_.offset());
    }
    verify_checksum();
  }

  std::size_t offset_of_record() const { return summary_.size + record_offset_; }

  void read_magic() {
    if (!starts_with_snapshot(bytes_)) throw InvalidInput("this is not an RDB snapshot");
    const std::string_view magic = in_.take(kWrittenMagic.size());
    const bool valkey = magic.starts_with(kValkeyMagic);
    const std::string_view digits = magic.substr((valkey ? kValkeyMagic : kRedisMagic).size());
    const char* end = digits.data() + digits.size();
    if (std::from_chars(digits.data(), end, version_).ptr != end ||
        !is_readable_version(version_) || valkey != (version_ == kValkeyVersion)) {
      throw InvalidInput(std::format("the snapshot version {} is not supported", quote(magic)));
    }
  }

  /// Returns false at the end mark.
  bool read_record() {
    record_offset_ = in_.offset();
    switch (const std::uint8_t first = in_.byte(); Opcode{first}) {
      case Opcode::kEnd:
        return false;
      case Opcode::kSelect:
        read_select();
        break;
      case Opcode::kDeadlineSeconds:
        deadline_ = Millis{in_.fixed<std::int32_t>()} * 1000;
        break;
      case Opcode::kDeadlineMillis:
        deadline_ = in_.fixed<Millis>();
        break;
      case Opcode::kAux:
        read_aux();
        break;
      case Opcode::kFrequency:
        in_.byte();
        break;
      case Opcode::kIdleTime:
        skip_lengths(1);
        break;
      case Opcode::kTableSizes:
        visitor_.on_size_hint(db_, in_.length());
        skip_lengths(1);
        break;
      case Opcode::kSlotSizes:
        skip_lengths(3);
        break;
      case Opcode::kFunctionLibrary:
        in_.skip_string();
        report_unsupported("function library");
        break;
      case Opcode::kModuleData:
        skip_module_data();
        break;
      case Opcode::kVendorMetadata:
        throw InvalidInput("module key metadata and unfinished slot migrations cannot be read");
      default:
        read_key(Type{first});
    }
    return true;
  }

  void skip_lengths(int count) {
    for (int i = 0; i < count; ++i) in_.length();
  }

  void read_select() {
    const std::uint64_t db = in_.length();
    if (!std::in_range<int>(db)) throw InvalidInput("a database number is out of range");
    db_ = static_cast<int>(db);
  }

  void read_aux() {
    Buffer value_scratch;
    const std::string_view name = in_.string(name_scratch_);
    visitor_.on_aux(name, in_.string(value_scratch));
  }

  void skip_module_data() {
    const ModuleId id = ModuleId::unpack(in_.length());
    ModuleReader(in_).skip_rest();
    report_unsupported(id.name + " module data");
  }

  void read_key(Type type) {
    const std::string_view key = in_.string(name_scratch_);
    DecodedValue decoded = read_value_of(key, type);
    const std::optional<Millis> deadline = std::exchange(deadline_, std::nullopt);
    if (auto* value = std::get_if<types::Value>(&decoded)) {
      visit({db_, key, std::move(*value), deadline, summary_.size + in_.offset()});
    } else if (const auto* foreign = std::get_if<ForeignValue>(&decoded)) {
      report_unsupported(foreign->type_name, key);
      visitor_.on_skipped_key(db_, key);
    }
  }

  void visit(Record&& record) {
    try {
      visitor_.on_key(std::move(record));
    } catch (const InvalidInput& error) {
      throw ReadError(error.what(), offset_of_record());
    }
  }

  DecodedValue read_value_of(std::string_view key, Type type) {
    try {
      return read_value(in_, type, version_);
    } catch (const InvalidInput& error) {
      throw InvalidInput(std::format("{}: {}", describe(key), error.what()));
    }
  }

  void report_unsupported(const std::string& type_name,
                          std::optional<std::string_view> key = std::nullopt) {
    if (on_unsupported_ == OnUnsupported::kFail) {
      throw UnsupportedType(std::format("{} holds an unsupported type: {}",
                                        key ? describe(*key) : "the snapshot", type_name),
                            offset_of_record());
    }
    ++summary_.skipped[type_name];
  }

  std::string describe(std::string_view key) const {
    return std::format("key {} in database {}", quote(key.substr(0, kQuotedKeyBytes)), db_);
  }

  void checksum_up_to(std::size_t offset) {
    checksum_ = crc64(bytes_.substr(checksummed_, offset - checksummed_), checksum_);
    checksummed_ = offset;
  }

  void verify_checksum() {
    if (version_ < kFirstChecksumVersion) return;
    const std::size_t end = in_.offset();
    const auto stored = in_.fixed<std::uint64_t>();  // zero if the writer had checksums off
    checksum_up_to(end);
    if (stored != 0 && stored != checksum_) {
      throw ReadError("the checksum does not match", offset_of_record());
    }
  }

  // The piece being read, and places in it.
  std::string_view bytes_;
  Decoder in_{bytes_};
  std::size_t record_offset_ = 0;
  std::size_t checksummed_ = 0;

  Visitor& visitor_;
  OnUnsupported on_unsupported_;
  ReadSummary summary_;
  Buffer name_scratch_;
  unsigned version_ = 0;
  int db_ = 0;
  std::optional<Millis> deadline_;
  std::uint64_t checksum_ = 0;
  std::size_t worth_retrying_ = 0;
  bool ended_ = false;
};

ReadError::ReadError(std::string_view cause, std::size_t offset)
    : InvalidInput(std::format("{} (at offset {})", cause, offset)), offset_(offset) {}

bool starts_with_snapshot(std::string_view bytes) {
  return bytes.starts_with(kRedisMagic) || bytes.starts_with(kValkeyMagic);
}

ReadSummary read_snapshot(std::string_view bytes, Visitor& visitor, OnUnsupported on_unsupported) {
  SnapshotReader reader(visitor, on_unsupported);
  reader.read(bytes, true);
  return reader.summary();
}

SnapshotStream::SnapshotStream(Visitor& visitor, OnUnsupported on_unsupported)
    : reader_(std::make_unique<SnapshotReader>(visitor, on_unsupported)) {}

SnapshotStream::~SnapshotStream() = default;

std::size_t SnapshotStream::read(std::string_view bytes, bool is_last) {
  return reader_->read(bytes, is_last);
}

const ReadSummary& SnapshotStream::summary() const { return reader_->summary(); }

}  // namespace cardis::rdb
