#include "rdb/codecs.h"

namespace cardis::rdb {

std::span<const ModuleCodec* const> module_codecs() {
  static constexpr const ModuleCodec* kCodecs[] = {
      &kBloomCodec, &kCounterCodec, &kDictionaryCodec, &kRoaring32Codec, &kRoaring64Codec,
  };
  return kCodecs;
}

}  // namespace cardis::rdb
