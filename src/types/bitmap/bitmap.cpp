#include "cardis/types/bitmap/bitmap.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <vector>

#include "types/bitmap/kernels.h"

namespace cardis::types::bitmap {
namespace {

// Sources are combined a stretch at a time, so that partial results stay in the first-level cache.
constexpr std::size_t kStretch = 8192;
constexpr char kZeros[kStretch] = {};

/// The bits of a byte at or after, and at or before, an offset in it.
constexpr std::uint8_t from_bit(std::uint64_t offset) { return 0xff >> offset % 8; }
constexpr std::uint8_t up_to_bit(std::uint64_t offset) { return 0xff00 >> (offset % 8 + 1) & 0xff; }

void fold_pair(Gate gate, const char* left, const char* right, char* out, std::size_t size) {
  fold(gate, std::array{left, right}, out, size);
}

void exactly_one(Sources sources, char* out, std::size_t size) {
  char several[kStretch];
  char again[kStretch];
  const char* seen = sources[0];
  std::fill_n(several, size, 0);
  for (const char* source : sources.subspan(1)) {
    fold_pair(Gate::kAnd, seen, source, again, size);
    fold_pair(Gate::kOr, several, again, several, size);
    fold_pair(Gate::kOr, seen, source, out, size);
    seen = out;
  }
  fold_pair(Gate::kAndNot, seen, several, out, size);
}

/// `sources` are the first one, then those others that reach this far.
void combine_stretch(Operation operation, Sources sources, char* out, std::size_t size) {
  const auto any_other = [&]() -> const char* {
    if (sources.size() == 1) return kZeros;
    fold(Gate::kOr, sources.subspan(1), out, size);
    return out;
  };
  switch (operation) {
    case Operation::kAnd:
      return fold(Gate::kAnd, sources, out, size);
    case Operation::kOr:
      return fold(Gate::kOr, sources, out, size);
    case Operation::kXor:
      return fold(Gate::kXor, sources, out, size);
    case Operation::kNot:
      std::memset(out, 0xff, size);
      return fold_pair(Gate::kAndNot, out, sources[0], out, size);
    case Operation::kOnlyFirst:
      return fold(Gate::kAndNot, sources, out, size);
    case Operation::kOnlyOthers:
      return fold_pair(Gate::kAndNot, any_other(), sources[0], out, size);
    case Operation::kFirstAndOthers:
      return fold_pair(Gate::kAnd, any_other(), sources[0], out, size);
    case Operation::kExactlyOne:
      return exactly_one(sources, out, size);
  }
}

}  // namespace

std::uint64_t count(std::string_view bytes, Range range) {
  const std::string_view span = bytes.substr(range.first / 8, range.last / 8 - range.first / 8 + 1);
  const auto before = static_cast<std::uint8_t>(span.front() & ~from_bit(range.first));
  const auto after = static_cast<std::uint8_t>(span.back() & ~up_to_bit(range.last));
  return count_ones(span) - std::popcount(before) - std::popcount(after);
}

std::optional<std::uint64_t> find(std::string_view bytes, Range range, bool value) {
  const std::uint8_t uninteresting = value ? 0 : 0xff;
  const auto matches = [&](std::size_t at) -> std::uint8_t { return bytes[at] ^ uninteresting; };
  const std::size_t end = range.last / 8 + 1;
  std::size_t at = range.first / 8;
  std::uint8_t found = matches(at) & from_bit(range.first);
  if (found == 0) {
    at += 1 + leading_run(bytes.substr(at + 1, end - at - 1), uninteresting);
    if (at == end) return std::nullopt;
    found = matches(at);
  }
  const std::uint64_t offset = 8 * at + std::countl_zero(found);
  return offset <= range.last ? std::optional(offset) : std::nullopt;
}

String combine(Operation operation, std::span<const std::string_view> sources) {
  const auto [shortest, longest] = std::ranges::minmax(sources, {}, &std::string_view::size);
  String result;
  char* const out = result.overwrite(longest.size());
  const std::size_t end = (operation == Operation::kAnd ? shortest : longest).size();
  std::fill(out + end, out + longest.size(), 0);

  const std::string_view first = sources[0];
  std::vector<std::string_view> others(sources.begin() + 1, sources.end());
  std::vector<const char*> stretch;
  for (std::size_t at = 0; at < end;) {
    std::erase_if(others, [at](std::string_view other) { return other.size() <= at; });
    stretch.assign(1, at < first.size() ? first.data() + at : kZeros);
    std::size_t stop = std::min(at + kStretch, at < first.size() ? first.size() : end);
    for (const std::string_view other : others) {
      stretch.push_back(other.data() + at);
      stop = std::min(stop, other.size());
    }
    combine_stretch(operation, stretch, out + at, stop - at);
    at = stop;
  }
  return result;
}

}  // namespace cardis::types::bitmap
