#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cardis/types/paged_array.h"

namespace cardis::types {

/// Strings by position, which can only be appended to. They lie end to end in blocks of a fixed
/// number. A full block never changes, so copies of the list share it.
class MemberList {
 public:
  std::size_t size() const { return full_blocks_.size() * kBlockSize + open_ends_.size(); }
  /// The view lasts until the next push_back().
  std::string_view operator[](std::size_t index) const {
    const std::size_t at = index % kBlockSize;
    if (index / kBlockSize == full_blocks_.size()) {
      return string_at(open_ends_.data(), open_bytes_.data(), at);
    }
    const End* ends = full_blocks_[index / kBlockSize].get();
    return string_at(ends, reinterpret_cast<const char*>(ends + kBlockSize), at);
  }

  /// `member` must be shorter than 32 MiB.
  void push_back(std::string_view member);

  /// Heap bytes.
  std::size_t memory_usage() const {
    return full_blocks_.memory_usage() + full_bytes_ + open_bytes_.capacity() +
           open_ends_.capacity() * sizeof(End);
  }

 private:
  static constexpr std::size_t kBlockSize = 128;

  /// Where a string ends among the bytes of its block.
  using End = std::uint32_t;
  /// The ends of kBlockSize strings, then their bytes.
  using FullBlock = std::shared_ptr<const End[]>;

  static std::string_view string_at(const End* ends, const char* bytes, std::size_t at) {
    return {bytes + (at == 0 ? 0 : ends[at - 1]), bytes + ends[at]};
  }
  void close_block();

  PagedArray<FullBlock, 4096, 16'384> full_blocks_;
  std::size_t full_bytes_ = 0;
  std::vector<End> open_ends_;
  std::string open_bytes_;
};

}  // namespace cardis::types
