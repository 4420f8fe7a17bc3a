#include "rdb/codecs.h"

#include <initializer_list>

namespace cardis::rdb {

std::span<const ModuleCodec* const> module_codecs() {
  static const std::initializer_list<const ModuleCodec*> kCodecs = {};
  return kCodecs;
}

}  // namespace cardis::rdb
