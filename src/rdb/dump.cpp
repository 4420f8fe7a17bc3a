#include "cardis/rdb/dump.h"

#include "cardis/base/crc64.h"
#include "cardis/base/error.h"
#include "rdb/value_codec.h"

namespace cardis::rdb {
namespace {

constexpr std::size_t kFooterBytes = sizeof(std::uint16_t) + sizeof(std::uint64_t);

/// Checks a payload's footer, and returns the version in it.
unsigned checked_payload_version(std::string_view payload) {
  if (payload.size() >= kFooterBytes) {
    Decoder footer(payload.substr(payload.size() - kFooterBytes));
    const unsigned version = footer.fixed<std::uint16_t>();
    const auto checksum = footer.fixed<std::uint64_t>();
    payload.remove_suffix(sizeof checksum);
    if (is_readable_version(version) && (checksum == 0 || checksum == crc64(payload))) {
      return version;
    }
  }
  throw InvalidInput("DUMP payload version or checksum are wrong");
}

}  // namespace

void dump(Buffer& out, const types::Value& value) {
  const std::size_t start = out.size();
  Encoder encoder(out);
  encoder.mark(type_of(value));
  write_value(encoder, value, Style::kCanonical);
  encoder.fixed(kWrittenVersion);
  encoder.fixed(crc64(out.view().substr(start)));
}

types::Value restore(std::string_view payload) {
  const unsigned version = checked_payload_version(payload);
  Decoder in(payload.substr(0, payload.size() - kFooterBytes));
  DecodedValue decoded = EmptyValue{};
  try {
    decoded = read_value(in, Type{in.byte()}, version);
  } catch (const InvalidInput&) {
    throw InvalidInput("Bad data format");
  }
  if (const auto* foreign = std::get_if<ForeignValue>(&decoded)) {
    throw InvalidInput("Bad data format: the type " + foreign->type_name + " is not supported");
  }
  if (std::holds_alternative<EmptyValue>(decoded)) throw InvalidInput("Bad data format");
  return std::get<types::Value>(std::move(decoded));
}

bool is_portable(std::string_view payload) {
  Decoder footer(payload.substr(payload.size() - kFooterBytes));
  return footer.fixed<std::uint16_t>() <= kWrittenVersion;
}

}  // namespace cardis::rdb
