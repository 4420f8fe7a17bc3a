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

void write_module_value(Encoder& out, const types::Value& value) {
  const ModuleCodec& codec = **std::ranges::find(module_codecs(), value.kind(), &ModuleCodec::kind);
  out.length(ModuleId::pack(codec.name, codec.version));
  ModuleWriter fields(out);
  codec.write(fields, value);
  fields.finish();
}

DecodedValue read_module_value(Decoder& in) {
  const ModuleId id = ModuleId::unpack(in.length());
  ModuleReader fields(in);
  for (const ModuleCodec* codec : module_codecs()) {
    if (codec->name != id.name || id.version == 0 || id.version > codec->version) continue;
    types::Value value = codec->read(fields, id.version);
    fields.finish();
    return value;
  }
  fields.skip_rest();
  return ForeignValue{std::format("{} version {}", id.name, id.version)};
}

}  // namespace

Type type_of(const types::Value& value) {
  const types::Kind kind = value.kind();
  if (kind == types::Kind::kString) return Type::kString;
  return kind == types::Kind::kSet ? Type::kSet : Type::kModule;
}

void write_value(Encoder& out, const types::Value& value, Style style) {
  if (const auto* string = value.as<types::String>()) {
    // LZF's output depends on what its uninitialised table happens to hold.
    if (style == Style::kQuick && is_worth_compressing(string->view())) {
      out.compressed_string(string->view());
    } else {
      out.string(string->view());
    }
  } else if (const auto* set = value.as<types::Set>()) {
    write_set(out, *set, style);
  } else {
    write_module_value(out, value);
  }
}

DecodedValue read_value(Decoder& in, Type type, unsigned version) {
  switch (type) {
    case Type::kString:
      return types::Value(in.stored_string());
    case Type::kSet:
    case Type::kSetIntset:
    case Type::kSetListpack:
      if (auto set = read_set(in, type); !set->empty()) return types::Value(std::move(set));
      return EmptyValue{};
    case Type::kModule:
      return read_module_value(in);
    default:
      return ForeignValue{std::string(skip_foreign_value(in, type, version))};
  }
}

}  // namespace cardis::rdb
