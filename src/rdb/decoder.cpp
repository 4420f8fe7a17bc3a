#include "rdb/decoder.h"

#include <lzf.h>

#include <bit>
#include <charconv>
#include <format>

#include "cardis/base/error.h"

namespace cardis::rdb {
namespace {

// Up to this size a declared length costs less to believe than to check.
constexpr std::size_t kUncheckedLzfBytes = std::size_t{16} << 10;

[[noreturn]] void fail_lzf() { throw InvalidInput("a compressed string is damaged"); }

/// What LZF data would unpack to, from its control bytes alone.
std::uint64_t lzf_unpacked_size(std::string_view packed) {
  Decoder in(packed);
  std::uint64_t size = 0;
  while (in.remaining() > 0) {
    const unsigned control = in.byte();
    const unsigned copy_length = control >> 5;
    if (copy_length == 0) {
      size += in.take(control + 1).size();
    } else {
      size += copy_length + 2 + (copy_length == 7 ? in.byte() : 0);
      in.byte();  // the rest of the distance
    }
  }
  return size;
}

}  // namespace

void Decoder::fail_truncated() { throw InvalidInput("the data ends too soon"); }

std::uint64_t Decoder::long_length_from(std::uint8_t first) {
  if (first < kLength32) return (first & 0x3fU) << 8 | byte();
  if (first == kLength32) return std::byteswap(fixed<std::uint32_t>());
  if (first == kLength64) return std::byteswap(fixed<std::uint64_t>());
  throw InvalidInput(std::format("{:#04x} does not start a length", first));
}

std::size_t Decoder::count() {
  const std::uint64_t items = length();
  if (items > remaining()) fail_truncated();
  return items;
}

Decoder::Located Decoder::locate_string() {
  const auto decimal = [](std::int32_t integer) {
    char digits[11];
    const char* end = std::to_chars(digits, std::end(digits), integer).ptr;
    return Located{Located::Form::kInteger, static_cast<std::size_t>(end - digits), {}, integer};
  };
  switch (const std::uint8_t first = byte()) {
    case kInteger8:
      return decimal(fixed<std::int8_t>());
    case kInteger16:
      return decimal(fixed<std::int16_t>());
    case kInteger32:
      return decimal(fixed<std::int32_t>());
    case kCompressed:
      return locate_compressed();
    default:
      const std::string_view bytes = take(length_from(first));
      return {Located::Form::kPlain, bytes.size(), bytes};
  }
}

Decoder::Located Decoder::locate_compressed() {
  const std::uint64_t packed_size = length();
  const std::uint64_t size = length();
  const std::string_view packed = take(packed_size);
  if (packed.empty() || size == 0 || size > types::String::kMaxSize) fail_lzf();
  if (size > kUncheckedLzfBytes && lzf_unpacked_size(packed) != size) fail_lzf();
  return {Located::Form::kLzf, size, packed};
}

void Decoder::Located::unpack_to(char* out) const {
  if (form == Form::kInteger) {
    std::to_chars(out, out + size, integer);
  } else if (lzf_decompress(bytes.data(), static_cast<unsigned>(bytes.size()), out,
                            static_cast<unsigned>(size)) != size) {
    fail_lzf();
  }
}

std::string_view Decoder::string(Buffer& scratch) {
  const Located found = locate_string();
  if (found.form == Located::Form::kPlain) return found.bytes;
  scratch.clear();
  found.unpack_to(scratch.prepare(found.size));
  scratch.commit(found.size);
  return scratch.view();
}

types::String Decoder::stored_string() {
  const Located found = locate_string();
  if (found.form == Located::Form::kPlain) return types::String(found.bytes);
  types::String string;
  found.unpack_to(string.overwrite(found.size));
  return string;
}

}  // namespace cardis::rdb
