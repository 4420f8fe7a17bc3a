#include "cardis/types/roaring/roaring.h"
#include "rdb/codecs.h"

// Version 1 is one field: the portable format of the value's width.
namespace cardis::rdb {
namespace {

template <class Id>
constexpr ModuleCodec make_roaring_codec(std::string_view name) {
  using Stored = types::RoaringValue<Id>;
  return {
      .name = name,
      .version = 1,
      .write =
          [](ModuleWriter& out, const types::Value& value) {
            const types::Roaring& ids = value.as<Stored>()->ids();
            out.write_bytes(ids.serialized_size(Stored::kWidth),
                            [&](Encoder::Sink sink) { ids.serialize(sink, Stored::kWidth); });
          },
      .read = [](ModuleReader& in, unsigned) -> types::Value {
        return std::make_unique<Stored>(
            types::Roaring::deserialize(in.read_bytes(), Stored::kWidth));
      },
  };
}

}  // namespace

const ModuleCodec kRoaring32Codec = make_roaring_codec<std::uint32_t>("cardisR32");
const ModuleCodec kRoaring64Codec = make_roaring_codec<std::uint64_t>("cardisR64");

}  // namespace cardis::rdb
