#include "cardis/base/error.h"
#include "cardis/types/bloom/bloom.h"
#include "rdb/codecs.h"

// Version 1: the error rate, the expansion (0 for none) and the number of layers; then each layer's
// capacity, size, number of probes and bits.
namespace cardis::rdb {
namespace {

using types::Bloom;

void write_bloom(ModuleWriter& out, const types::Value& value) {
  const Bloom& filter = *value.as<Bloom>();
  out.write_double(filter.error_rate());
  out.write_unsigned(filter.expansion());
  out.write_unsigned(filter.layer_count());
  for (std::size_t i = 0; i < filter.layer_count(); ++i) {
    const Bloom::LayerSummary layer = filter.layer(i);
    out.write_unsigned(layer.capacity);
    out.write_unsigned(layer.size);
    out.write_unsigned(layer.probes);
    out.write_bytes(layer.bytes, [&](Encoder::Sink sink) { filter.visit_bits(i, sink); });
  }
}

Bloom::LayerView read_bloom_layer(ModuleReader& in) {
  return {.capacity = in.read_unsigned(),
          .size = in.read_unsigned(),
          .probes = in.read_unsigned(),
          .bits = in.read_bytes()};
}

types::Value read_bloom(ModuleReader& in, unsigned /*version*/) {
  const double error_rate = in.read_double();
  const std::uint64_t expansion = in.read_unsigned();
  const std::size_t layers = in.read_count();
  if (layers == 0) throw InvalidInput("a Bloom filter has no layers");
  auto filter = std::make_unique<Bloom>(error_rate, expansion, read_bloom_layer(in));
  while (filter->layer_count() < layers) filter->append_layer(read_bloom_layer(in));
  return filter;
}

}  // namespace

const ModuleCodec kBloomCodec = {"cardisBLM", 1, write_bloom, read_bloom};

}  // namespace cardis::rdb
