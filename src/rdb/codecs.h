#pragma once

#include <span>
#include <string_view>

#include "cardis/types/value.h"
#include "rdb/module_value.h"

namespace cardis::rdb {

/// How one of Cardis's own types is stored. A new type defines one in its own file, declares it
/// below and lists it in codecs.cpp.
struct ModuleCodec {
  types::Kind kind;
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

std::span<const ModuleCodec* const> module_codecs();

}  // namespace cardis::rdb
