#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cardis/types/hll/hash.h"
#include "cardis/types/hll/registers.h"
#include "cardis/types/hll/sketch.h"

namespace cardis::types::hll {

/// Redis's rules for a sketch, as plainly as they can be put: what the fast code must match.
class SketchModel {
 public:
  /// `sketch` must pass is_sketch().
  SketchModel(std::string_view sketch, std::size_t limit) : bytes_(sketch), limit_(limit) {}

  const std::string& bytes() const { return bytes_; }

  /// Nothing if the sketch is corrupt.
  std::optional<Registers> registers() const {
    Registers values{};
    if (dense()) {
      const auto* packed = reinterpret_cast<const std::uint8_t*>(&bytes_[kBody]);
      for (std::size_t i = 0; i < values.size(); ++i) values[i] = get_packed(packed, i);
      return values;
    }
    std::size_t next = 0;
    for (std::size_t at = kBody; at < bytes_.size(); at += run(at).size) {
      if (next + run(at).length > values.size()) return std::nullopt;
      std::fill_n(values.begin() + next, run(at).length, run(at).value);
      next += run(at).length;
    }
    return next == values.size() ? std::optional(values) : std::nullopt;
  }

  AddResult add(const std::vector<std::string_view>& ids) {
    const std::string before = bytes_;
    const bool sound =
        std::ranges::all_of(ids, [&](std::string_view id) { return raise(slot_of(hash(id))); });
    const bool changed = bytes_ != before;
    if (changed) mark_stale();
    if (!sound) return AddResult::kCorrupt;
    return changed ? AddResult::kChanged : AddResult::kUnchanged;
  }

  /// PFMERGE from sparse sources that hold `values`.
  void merge(const Registers& values) {
    for (std::uint32_t i = 0; i < values.size(); ++i) {
      if (values[i] != 0) raise({i, values[i]});
    }
    mark_stale();
  }

  /// False if it meets corruption.
  bool raise(Slot slot) {
    if (dense() || slot.rank > 32) return raise_dense(slot);
    std::size_t at = kBody;
    std::size_t previous = kBody;
    std::size_t first = 0;
    for (; at < bytes_.size() && first + run(at).length <= slot.index; at += run(at).size) {
      first += run(at).length;
      previous = at;
    }
    if (at >= bytes_.size()) return false;
    const Run old = run(at);
    if (old.value >= slot.rank) return true;

    const std::string parts = encode(old.value, slot.index - first) + encode(slot.rank, 1) +
                              encode(old.value, first + old.length - slot.index - 1);
    const std::size_t total = bytes_.size() + parts.size() - old.size;
    if (parts.size() > old.size && total > limit_) return raise_dense(slot);
    bytes_.replace(at, old.size, parts).resize(total);
    fuse_from(previous);
    return true;
  }

 private:
  static constexpr std::size_t kBody = kHeaderSize;

  struct Run {
    std::size_t value, length, size;
  };

  bool dense() const { return bytes_[4] == 0; }
  void mark_stale() { bytes_[15] |= '\x80'; }

  Run run(std::size_t at) const {
    const std::size_t byte = static_cast<std::uint8_t>(bytes_[at]);
    if (byte < 64) return {0, byte + 1, 1};
    if (byte < 128)
      return {0, (byte - 64) * 256 + static_cast<std::uint8_t>(bytes_[at + 1]) + 1, 2};
    return {(byte - 128) / 4 + 1, byte % 4 + 1, 1};
  }

  static std::string encode(std::size_t value, std::size_t length) {
    if (length == 0) return "";
    if (value > 0) return {static_cast<char>(128 + (value - 1) * 4 + length - 1)};
    if (length <= 64) return {static_cast<char>(length - 1)};
    return {static_cast<char>(64 + (length - 1) / 256), static_cast<char>((length - 1) % 256)};
  }

  void fuse_from(std::size_t at) {
    for (int move = 0; move < 5 && at + 1 < bytes_.size(); ++move) {
      const Run left = run(at);
      const Run right = run(at + 1);
      if (left.value > 0 && left.value == right.value && left.length + right.length <= 4) {
        bytes_.replace(at, 2, encode(left.value, left.length + right.length));
      } else {
        at += left.size;
      }
    }
  }

  bool raise_dense(Slot slot) {
    const auto packed = [&] { return reinterpret_cast<std::uint8_t*>(&bytes_[kBody]); };
    if (!dense()) {
      const std::optional<Registers> values = registers();
      if (!values) return false;
      bytes_.resize(kDenseSize);
      bytes_[4] = 0;
      for (std::size_t i = 0; i < values->size(); ++i) {
        set_packed(packed(), i, (*values)[i]);
      }
    }
    if (get_packed(packed(), slot.index) < slot.rank) {
      set_packed(packed(), slot.index, slot.rank);
    }
    return true;
  }

  std::string bytes_;
  std::size_t limit_;
};

}  // namespace cardis::types::hll
