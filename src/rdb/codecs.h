#pragma once

#include <span>
#include <string_view>

#include "cardis/rdb/kinds.h"
#include "cardis/types/value.h"
#include "rdb/module_value.h"
#include "rdb/value_codec.h"

namespace cardis::rdb {

/// How one of Cardis's own types is stored. A new type defines one in its own file, declares it
/// below and names it in its row in kinds.cpp.
struct ModuleCodec {
  /// Nine characters, as ModuleId requires. Never change it.
  std::string_view name;
  /// The layout that write() produces, counted from 1. read() is given it or an earlier one.
  unsigned version;
  /// Equal values must give equal fields. The id and the end mark are the caller's job.
  void (*write)(ModuleWriter& out, const types::Value& value);
  /// Checks everything, and throws InvalidInput with the cause.
  types::Value (*read)(ModuleReader& in, unsigned version);
};

extern const ModuleCodec kBloomCodec;
extern const ModuleCodec kCounterCodec;
extern const ModuleCodec kDictionaryCodec;
extern const ModuleCodec kRoaring32Codec;
extern const ModuleCodec kRoaring64Codec;

/// How a type that Redis has too is stored.
struct NativeCodec {
  /// The layouts that read() takes. write() produces the first.
  std::span<const Type> layouts;
  void (*write)(Encoder& out, const types::Value& value, Style style);
  /// Throws InvalidInput.
  DecodedValue (*read)(Decoder& in, Type layout);
};

extern const NativeCodec kSetCodec;
extern const NativeCodec kStringCodec;

/// A row of the table by kind. It has one codec or the other.
struct KindRow {
  types::Kind kind;
  const NativeCodec* native = nullptr;
  const ModuleCodec* module = nullptr;
  Upkeep upkeep;
};

std::span<const KindRow> kind_rows();
const KindRow& row_of(types::Kind kind);
/// Null if no native codec reads that layout.
const NativeCodec* native_codec_for(Type layout);

}  // namespace cardis::rdb
