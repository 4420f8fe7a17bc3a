#include "types/hll/dense.h"

#include <algorithm>
#include <cstring>

namespace cardis::types::hll::dense {
namespace {

/// Returns the body, for the caller to fill.
std::uint8_t* overwrite_body(String& sketch) {
  std::array<char, kHeaderSize> header;
  std::memcpy(header.data(), sketch.data(), kHeaderSize);
  header[kEncodingOffset] = 0;
  std::memcpy(sketch.overwrite(kDenseSize, sizeof(KeptHistogram)), header.data(), kHeaderSize);
  return writable_bytes_of(sketch) + kHeaderSize;
}

}  // namespace

void assign(String& sketch, std::span<const std::uint8_t, kRegisters> registers) {
  pack(registers, overwrite_body(sketch));
}

void assign_zeros(String& sketch) {
  std::memset(overwrite_body(sketch), 0, packed_size(kRegisters));
}

void merge(String& sketch, std::span<const std::uint8_t* const> bodies) {
  auto* bytes = reinterpret_cast<std::uint8_t*>(sketch.mutable_data());
  merge_in_place({bytes + kHeaderSize, packed_size(kRegisters)}, bodies);
}

Histogram histogram(const String& sketch) {
  if (sketch.annex_tag() == kHistogramAnnex) {
    Histogram widened;
    const auto* kept = reinterpret_cast<const std::uint16_t*>(sketch.annex());
    std::copy_n(kept, widened.size(), widened.begin());
    return widened;
  }
  alignas(64) Registers registers{};
  merge_packed(registers, body(sketch.view()));
  return histogram_of(registers);
}

void keep_histogram(String& sketch, const Histogram& current) {
  if (sketch.annex_tag() == kHistogramAnnex) return;
  char* annex = sketch.attach_annex(kHistogramAnnex, sizeof(KeptHistogram));
  std::ranges::copy(current, (new (annex) KeptHistogram)->begin());
}

}  // namespace cardis::types::hll::dense
