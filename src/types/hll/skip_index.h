#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "types/hll/runs.h"

namespace cardis::types::hll {

/// Places from which to search a long sparse sketch, spread evenly over its registers.
///
/// Each mark is the start of the body or of a VAL. Splitting a VAL leaves one in the same place,
/// and fusing two leaves one just before, so edits never call for a rebuild. A run covers at least
/// one register for every two bytes, so offsets fit in 16 bits whatever the sketch holds.
class SkipIndex {
 public:
  explicit SkipIndex(std::string_view sketch) {
    Boundary mark;
    for (std::size_t i = 0; i < kMarks; ++i) {
      const Found found = find_run(sketch, mark, i * kSpacing);
      if (found && found.follows_val()) {
        const std::uint32_t offset = found.offset() - 1;
        mark = {offset, found.first() - val_length(bytes_of(sketch)[offset])};
      } else if (found && is_val(bytes_of(sketch)[found.offset()])) {
        mark = {found.offset(), found.first()};
      }
      offsets_[i] = static_cast<std::uint16_t>(mark.offset);
      firsts_[i] = static_cast<std::uint16_t>(mark.first);
    }
  }

  /// The start of the body, or a boundary at least one whole run before register `index`.
  Boundary before(std::uint32_t index) const {
    const std::size_t i = (std::max(index, kMaxValLength) - kMaxValLength) / kSpacing;
    return {offsets_[i], firsts_[i]};
  }

  /// The run at `offset` has been replaced, and those after it have moved by `growth` bytes.
  void on_replace(std::uint32_t offset, std::ptrdiff_t growth) {
    const auto edited = static_cast<std::uint16_t>(offset);
    const auto shift = static_cast<std::uint16_t>(growth);
    for (std::uint16_t& mark : offsets_) mark += mark > edited ? shift : 0;
  }

  /// The VAL at `offset`, of `length` registers, has absorbed the next.
  void on_fuse(std::uint32_t offset, std::uint32_t length) {
    for (std::size_t i = 0; i < kMarks; ++i) {
      if (offsets_[i] == offset + 1) firsts_[i] -= length;
    }
    on_replace(offset, -1);
  }

 private:
  static constexpr std::size_t kMarks = 12;
  static constexpr std::size_t kSpacing =
      kRegisters / kMarks + 1;  // mark i is not beyond i of these

  std::array<std::uint16_t, kMarks> offsets_;
  std::array<std::uint16_t, kMarks> firsts_;
};

}  // namespace cardis::types::hll
