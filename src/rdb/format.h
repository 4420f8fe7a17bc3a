#pragma once

#include <cstdint>
#include <string_view>

// The RDB format.
//
// A file is a nine-byte magic ("REDIS0009", "VALKEY080"), records, an end mark and, from version 5,
// the CRC-64 of all that came before. A record starts with one byte: an Opcode, or the Type of a
// key, which the key's name and value follow. Values carry no overall size, so passing over one
// means parsing it. A DUMP payload is a Type, a value, a two-byte version and a CRC-64.
//
// Nearly everything is built from two primitives:
//   length  00xxxxxx | 01xxxxxx and a byte | 0x80 and 32 bits | 0x81 and 64 bits, all big-endian
//   string  a length and that many bytes | 0xc0, 0xc1, 0xc2 and a little-endian integer of 1, 2 or
//           4 bytes that stands for its decimal text | 0xc3, the packed and unpacked lengths, LZF
//
// Redis and Valkey gave different meanings to numbers after version 11, and refuse each other's
// newer files. Cardis reads both, and writes version 9, which every server since Redis 5 reads.
namespace cardis::rdb {

inline constexpr std::string_view kWrittenMagic = "REDIS0009";
inline constexpr std::uint16_t kWrittenVersion = 9;
inline constexpr unsigned kFirstChecksumVersion = 5;
inline constexpr unsigned kLastRedisVersion = 14;
inline constexpr unsigned kValkeyVersion = 80;

constexpr bool is_readable_version(unsigned version) {
  return (version >= 1 && version <= kLastRedisVersion) || version == kValkeyVersion;
}

enum class Opcode : std::uint8_t {
  kVendorMetadata = 0xf3,  // Redis: modules' notes on a key. Valkey: a slot migration in progress.
  kSlotSizes = 0xf4,
  kFunctionLibrary = 0xf5,
  kModuleData = 0xf7,
  kIdleTime = 0xf8,
  kFrequency = 0xf9,
  kAux = 0xfa,
  kTableSizes = 0xfb,
  kDeadlineMillis = 0xfc,
  kDeadlineSeconds = 0xfd,
  kSelect = 0xfe,
  kEnd = 0xff,
};

enum class Type : std::uint8_t {
  kString = 0,
  kList = 1,
  kSet = 2,
  kSortedSetText = 3,
  kHash = 4,
  kSortedSet = 5,
  kModule = 7,
  kHashZipmap = 9,
  kListZiplist = 10,
  kSetIntset = 11,
  kSortedSetZiplist = 12,
  kHashZiplist = 13,
  kListOfZiplists = 14,
  kStream = 15,
  kHashListpack = 16,
  kSortedSetListpack = 17,
  kListOfListpacks = 18,
  kStreamWithOffsets = 19,
  kSetListpack = 20,
  kStreamWithActivity = 21,
  kHashWithDeadlines = 22,  // laid out differently by Redis and Valkey
  kHashListpackWithDeadlines = 23,
  kHashWithFirstDeadline = 24,
  kHashListpackWithFirstDeadline = 25,
  kStreamWithProducers = 26,
  kStreamWithRejections = 27,
  kArray = 28,
};

/// First bytes of lengths and strings.
enum Prefix : std::uint8_t {
  kLength14 = 0x40,
  kLength32 = 0x80,
  kLength64 = 0x81,
  kInteger8 = 0xc0,
  kInteger16 = 0xc1,
  kInteger32 = 0xc2,
  kCompressed = 0xc3,
};

}  // namespace cardis::rdb
