#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "cardis/types/hll/estimator.h"
#include "types/hll/header.h"

// The body of a sparse sketch is a sequence of runs, which together cover every register:
//
//   00nnnnnn            ZERO    n + 1 zeros, up to 64
//   01nnnnnn nnnnnnnn   XZERO   n + 1 zeros, up to 16384; a missing second byte reads as 0
//   1vvvvvnn            VAL     n + 1 registers, up to 4, of value v + 1, up to 32
//
// The same registers can be written in many ways, and all of them are valid. This file reads runs;
// sparse.h changes them.

namespace cardis::types::hll {

inline constexpr std::uint32_t kMaxZeroLength = 64;
inline constexpr std::uint32_t kMaxValLength = 4;
inline constexpr std::uint8_t kMaxSparseValue = 32;

constexpr bool is_val(std::uint8_t byte) { return byte >= 0x80; }
constexpr bool is_xzero(std::uint8_t byte) { return byte >> 6 == 1; }
constexpr std::uint8_t val_value(std::uint8_t byte) { return ((byte >> 2) & 31) + 1; }
constexpr std::uint32_t val_length(std::uint8_t byte) { return (byte & 3) + 1; }

struct Run {
  std::uint32_t length;  ///< in registers
  std::uint8_t value;
  std::uint8_t size;  ///< in bytes
};

/// Requires offset < sketch.size().
inline Run run_at(std::string_view sketch, std::size_t offset) {
  const std::uint8_t byte = bytes_of(sketch)[offset];
  if (is_val(byte)) return {val_length(byte), val_value(byte), 1};
  const std::uint32_t next = offset + 1 < sketch.size() ? bytes_of(sketch)[offset + 1] : 0;
  const std::uint32_t wide = is_xzero(byte);  // a coin toss in real sketches, so not a branch
  return {((((byte & 63U) << 8) | next) >> (8 - 8 * wide)) + 1, 0,
          static_cast<std::uint8_t>(1 + wide)};
}

/// Where a run begins.
struct Boundary {
  std::uint32_t offset = kHeaderSize;  ///< from the start of the sketch
  std::uint32_t first = 0;             ///< the run's first register
};

/// The result of a search. It is one word, and not a std::optional, so that it stays in a register.
class Found {
 public:
  Found() = default;
  Found(Boundary start, bool follows_val)
      : word_(start.offset | std::uint64_t{start.first} << 32 | std::uint64_t{follows_val} << 48) {}

  explicit operator bool() const { return word_ != 0; }
  std::uint32_t offset() const { return static_cast<std::uint32_t>(word_); }
  std::uint32_t first() const { return static_cast<std::uint16_t>(word_ >> 32); }
  /// False too if the search began at this run.
  bool follows_val() const { return (word_ >> 48) != 0; }

 private:
  std::uint64_t word_ = 0;
};

/// Finds the run that covers register `index`, walking on from a boundary at or before it.
/// The result is false if the runs end sooner.
Found find_run(std::string_view sketch, Boundary from, std::uint32_t index);

/// These fail if the runs do not cover exactly kRegisters registers.
[[nodiscard]] bool merge_runs(std::span<std::uint8_t, kRegisters> registers,
                              std::string_view sketch);
std::optional<Histogram> histogram_of_runs(std::string_view sketch);

}  // namespace cardis::types::hll
