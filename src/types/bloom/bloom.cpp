#include "cardis/types/bloom/bloom.h"

#include <murmurhash.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "cardis/base/error.h"

namespace cardis::types {
namespace {

constexpr std::uint64_t kMaxProbes = 128;

struct LayerShape {
  std::uint64_t probes;
  double bytes;
};

/// Sizes a layer with a margin, because how full it gets is partly luck: the rate has to hold for
/// this filter, not only for the average one.
LayerShape shape_for(std::uint64_t capacity, double error_rate) {
  const double rate = 0.9 * error_rate;
  const double items = static_cast<double>(capacity) + 2 * std::sqrt(capacity);
  const double probes = std::max(1.0, std::round(-std::log2(rate)));
  const double bits = -probes * items / std::log1p(-std::pow(rate, 1 / probes));
  return {static_cast<std::uint64_t>(probes), 8 * std::ceil(bits / 64)};
}

/// The bit for one probe. Plain double hashing repeats patterns often enough to spoil the rate of
/// a small or strict layer, so each step is scrambled.
std::uint64_t probed_bit(const Bloom::Hash& item, std::uint64_t probe, std::uint64_t bit_count) {
  std::uint64_t mixed = item.halves[0] + probe * (item.halves[1] | 1);
  mixed = (mixed ^ mixed >> 32) * 0x9e3779b97f4a7c15;
  return static_cast<std::uint64_t>(static_cast<__uint128_t>(mixed) * bit_count >> 64);
}

void check_bloom_settings(double error_rate, std::uint64_t expansion) {
  if (std::isnan(error_rate) || error_rate <= 0 || error_rate >= 1) {
    throw InvalidInput("error rate should be between 0 and 1");
  }
  if (error_rate < Bloom::kMinErrorRate) throw InvalidInput("error rate should be at least 1e-15");
  if (expansion > Bloom::kMaxExpansion) throw InvalidInput("expansion should be at most 32768");
}

double layer_error_rate(double error_rate, std::uint64_t expansion, std::size_t index) {
  return expansion == 0 ? error_rate : error_rate / static_cast<double>((index + 1) * (index + 2));
}

/// The shape of a later layer, whose `capacity` is halved until the layer is within the limit.
LayerShape fit_layer(std::uint64_t& capacity, double error_rate) {
  while (shape_for(capacity, error_rate).bytes > Bloom::kMaxLayerBytes) capacity /= 2;
  return shape_for(capacity, error_rate);
}

LayerShape first_layer_shape(const Bloom::Options& options) {
  check_bloom_settings(options.error_rate, options.expansion);
  if (options.capacity == 0) throw InvalidInput("capacity should be larger than 0");
  const LayerShape shape =
      shape_for(options.capacity, layer_error_rate(options.error_rate, options.expansion, 0));
  if (shape.bytes > Bloom::kMaxLayerBytes) {
    throw InvalidInput("that capacity and error rate would need more than 512 MiB");
  }
  return shape;
}

}  // namespace

Bloom::Hash::Hash(std::string_view item) {
  lmmh_x64_128(item.data(), static_cast<unsigned>(item.size()), 0, halves);
}

std::size_t Bloom::bytes_for(const Options& options) {
  return static_cast<std::size_t>(first_layer_shape(options).bytes);
}

Bloom::Bloom(const Options& options)
    : error_rate_(options.error_rate), expansion_(options.expansion) {
  const LayerShape shape = first_layer_shape(options);
  push_layer({BloomBits(static_cast<std::size_t>(shape.bytes)), shape.probes, options.capacity});
}

Bloom::Bloom(double error_rate, std::uint64_t expansion, const LayerView& first)
    : error_rate_(error_rate), expansion_(expansion) {
  check_bloom_settings(error_rate_, expansion_);
  append_layer(first);
}

void Bloom::append_layer(const LayerView& layer) {
  const std::size_t bytes = layer.bits.size();
  const bool may_follow = layers_.empty() || (size_ == capacity_ && !full());
  const bool sized = bytes % 8 == 0 && bytes <= kMaxLayerBytes && layer.capacity > 0 &&
                     layer.capacity <= 32 * bytes && layer.size <= layer.capacity;
  if (!may_follow || !sized || layer.probes == 0 || layer.probes > kMaxProbes) {
    throw InvalidInput("a Bloom filter's layer is damaged");
  }
  push_layer({BloomBits(layer.bits), layer.probes, layer.capacity});
  size_ += layer.size;
}

void Bloom::push_layer(Layer layer) {
  const Layer& added = layers_.emplace_back(std::move(layer));
  capacity_ += added.capacity;
  bit_bytes_ += added.bits.bytes();
}

void Bloom::grow() {
  std::uint64_t capacity = layers_.back().capacity * expansion_;
  const LayerShape shape =
      fit_layer(capacity, layer_error_rate(error_rate_, expansion_, layers_.size()));
  push_layer({BloomBits(static_cast<std::size_t>(shape.bytes)), shape.probes, capacity});
}

std::size_t Bloom::bytes_to_add(std::uint64_t items) const {
  double bytes = 0;
  std::uint64_t room = capacity_ - size_;
  std::uint64_t capacity = layers_.back().capacity;
  for (auto index = layers_.size(); room < items && expansion_ > 0 && index < kMaxLayers; ++index) {
    capacity *= expansion_;
    bytes += fit_layer(capacity, layer_error_rate(error_rate_, expansion_, index)).bytes;
    room += capacity;
  }
  return static_cast<std::size_t>(bytes);
}

bool Bloom::Layer::contains(const Hash& item) const {
  // Each probe is a coin toss, so a branch after every fourth is far more predictable.
  bool all_set = true;
  for (std::uint64_t probe = 0; probe < probes; ++probe) {
    all_set &= bits.test(probed_bit(item, probe, bits.bit_count()));
    if (probe % 4 == 3 && !all_set) break;
  }
  return all_set;
}

bool Bloom::contains(const Hash& item) const {
  return std::ranges::any_of(layers_ | std::views::reverse,
                             [&](const Layer& layer) { return layer.contains(item); });
}

bool Bloom::full() const {
  return size_ == capacity_ && (expansion_ == 0 || layers_.size() == kMaxLayers);
}

void Bloom::add(const Hash& item) {
  if (size_ == capacity_) grow();
  for (Layer& layer : layers_) layer.bits.settle();
  Layer& last = layers_.back();
  const auto bit_for = [item, bit_count = last.bits.bit_count()](std::uint64_t probe) {
    return probed_bit(item, probe, bit_count);
  };
  last.bits.set(std::views::iota(std::uint64_t{0}, last.probes) | std::views::transform(bit_for));
  ++size_;
}

Bloom::LayerSummary Bloom::layer(std::size_t index) const {
  const Layer& layer = layers_[index];
  const std::uint64_t room = index + 1 == layers_.size() ? capacity_ - size_ : 0;
  return {layer.capacity, layer.capacity - room, layer.probes, layer.bits.bytes()};
}

void Bloom::visit_bits(std::size_t index, FunctionRef<void(std::string_view)> visit) const {
  layers_[index].bits.visit_bytes(visit);
}

}  // namespace cardis::types
