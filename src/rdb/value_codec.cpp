#include "rdb/value_codec.h"

#include <algorithm>
#include <format>

#include "rdb/codecs.h"
#include "rdb/foreign_types.h"
#include "rdb/set_codec.h"

namespace cardis::rdb {
namespace {

/// Short strings have little to give, and sketches are nearly random: LZF would take several times
/// as long as the rest of a save or load. Long strings are mostly bitmaps, which often shrink well.
bool is_worth_compressing(std::string_view bytes) {
  return bytes.size() >= 256 && !bytes.starts_with("HYLL");
}

void write_string(Encoder& out, const types::Value& value, Style style) {
  const std::string_view bytes = value.as<types::String>()->view();
  // LZF's output depends on what its uninitialised table happens to hold.
  if (style == Style::kQuick && is_worth_compressing(bytes)) {
    out.compressed_string(bytes);
  } else {
    out.string(bytes);
  }
}

DecodedValue read_string(Decoder& in, Type /*layout*/) { return types::Value(in.stored_string()); }

void write_set_value(Encoder& out, const types::Value& value, Style style) {
  write_set(out, *value.as<types::Set>(), style);
}

DecodedValue read_set_value(Decoder& in, Type layout) {
  if (auto set = read_set(in, layout); !set->empty()) return types::Value(std::move(set));
  return EmptyValue{};
}

constexpr Type kStringLayouts[] = {Type::kString};
constexpr Type kSetLayouts[] = {Type::kSet, Type::kSetIntset, Type::kSetListpack};

void write_module_value(Encoder& out, const ModuleCodec& codec, const types::Value& value) {
  out.length(ModuleId::pack(codec.name, codec.version));
  ModuleWriter fields(out);
  codec.write(fields, value);
  fields.finish();
}

DecodedValue read_module_value(Decoder& in) {
  const ModuleId id = ModuleId::unpack(in.length());
  ModuleReader fields(in);
  for (const KindRow& row : kind_rows()) {
    const ModuleCodec* codec = row.module;
    if (codec == nullptr || codec->name != id.name) continue;
    if (id.version == 0 || id.version > codec->version) continue;
    types::Value value = codec->read(fields, id.version);
    fields.finish();
    return value;
  }
  fields.skip_rest();
  return ForeignValue{std::format("{} version {}", id.name, id.version)};
}

}  // namespace

const NativeCodec kStringCodec = {kStringLayouts, write_string, read_string};
const NativeCodec kSetCodec = {kSetLayouts, write_set_value, read_set_value};

Type type_of(const types::Value& value) {
  const NativeCodec* native = row_of(value.kind()).native;
  return native != nullptr ? native->layouts.front() : Type::kModule;
}

void write_value(Encoder& out, const types::Value& value, Style style) {
  const KindRow& row = row_of(value.kind());
  if (row.native != nullptr) return row.native->write(out, value, style);
  write_module_value(out, *row.module, value);
}

DecodedValue read_value(Decoder& in, Type type, unsigned version) {
  if (const NativeCodec* native = native_codec_for(type)) return native->read(in, type);
  if (type == Type::kModule) return read_module_value(in);
  return ForeignValue{std::string(skip_foreign_value(in, type, version))};
}

}  // namespace cardis::rdb
