#include "cardis/rdb/reader.h"

#include <fmt/core.h>

#include <charconv>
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

class SnapshotReader {
 public:
  SnapshotReader(std::string_view bytes, Visitor& visitor, OnUnsupported on_unsupported)
      : bytes_(bytes), in_(bytes), visitor_(visitor), on_unsupported_(on_unsupported) {}

  ReadSummary read() && {
    try {
      read_magic();
      while (read_record()) {
        if (in_.offset() - checksummed_ >= kChecksumStride) catch_up_checksum();
      }
      verify_checksum();
    } catch (const ReadError&) {
      throw;
    } catch (const InvalidInput& error) {
      throw ReadError(error.what(), record_offset_);
    }
    summary_.size = in_.offset();
    return std::move(summary_);
  }

 private:
  void read_magic() {
    if (!starts_with_snapshot(bytes_)) throw InvalidInput("this is not an RDB snapshot");
    const std::string_view magic = in_.take(kWrittenMagic.size());
    const bool valkey = magic.starts_with(kValkeyMagic);
    const std::string_view digits = magic.substr((valkey ? kValkeyMagic : kRedisMagic).size());
    const char* end = digits.data() + digits.size();
    if (std::from_chars(digits.data(), end, version_).ptr != end ||
        !is_readable_version(version_) || valkey != (version_ == kValkeyVersion)) {
      throw InvalidInput(fmt::format("the snapshot version {} is not supported", quote(magic)));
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
        skip_lengths(2);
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
    const std::optional<Millis> deadline = std::exchange(deadline_, std::nullopt);
    DecodedValue decoded = read_value_of(key, type);
    if (auto* value = std::get_if<types::Value>(&decoded)) {
      visitor_.on_key({db_, key, std::move(*value), deadline, in_.offset()});
    } else if (const auto* foreign = std::get_if<ForeignValue>(&decoded)) {
      report_unsupported(foreign->type_name, key);
    }
  }

  DecodedValue read_value_of(std::string_view key, Type type) {
    try {
      return read_value(in_, type, version_);
    } catch (const InvalidInput& error) {
      throw InvalidInput(fmt::format("{}: {}", describe(key), error.what()));
    }
  }

  void report_unsupported(const std::string& type_name,
                          std::optional<std::string_view> key = std::nullopt) {
    if (on_unsupported_ == OnUnsupported::kFail) {
      throw UnsupportedType(fmt::format("{} holds an unsupported type: {}",
                                        key ? describe(*key) : "the snapshot", type_name),
                            record_offset_);
    }
    ++summary_.skipped[type_name];
  }

  std::string describe(std::string_view key) const {
    return fmt::format("key {} in database {}", quote(key.substr(0, kQuotedKeyBytes)), db_);
  }

  void catch_up_checksum() {
    checksum_ = crc64(bytes_.substr(checksummed_, in_.offset() - checksummed_), checksum_);
    checksummed_ = in_.offset();
  }

  void verify_checksum() {
    if (version_ < kFirstChecksumVersion) return;
    catch_up_checksum();
    const auto stored = in_.fixed<std::uint64_t>();  // zero if the writer had checksums off
    if (stored != 0 && stored != checksum_) throw InvalidInput("the checksum does not match");
  }

  std::string_view bytes_;
  Decoder in_;
  Visitor& visitor_;
  OnUnsupported on_unsupported_;
  ReadSummary summary_;
  Buffer name_scratch_;
  unsigned version_ = 0;
  int db_ = 0;
  std::optional<Millis> deadline_;
  std::size_t record_offset_ = 0;
  std::size_t checksummed_ = 0;
  std::uint64_t checksum_ = 0;
};

}  // namespace

ReadError::ReadError(std::string_view cause, std::size_t offset)
    : InvalidInput(fmt::format("{} (at offset {})", cause, offset)), offset_(offset) {}

bool starts_with_snapshot(std::string_view bytes) {
  return bytes.starts_with(kRedisMagic) || bytes.starts_with(kValkeyMagic);
}

ReadSummary read_snapshot(std::string_view bytes, Visitor& visitor, OnUnsupported on_unsupported) {
  return SnapshotReader(bytes, visitor, on_unsupported).read();
}

}  // namespace cardis::rdb
