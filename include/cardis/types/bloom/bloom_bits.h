#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "cardis/base/function_ref.h"
#include "cardis/types/paged_array.h"

namespace cardis::types {

/// A fixed number of bits that can be set but never cleared. Making or copying it takes a moment at
/// any size, and one copy may be read while another is written.
///
/// The bits lie in one block, which copies share: looking up a page for each of a filter's probes
/// would double the time of an add. While a large block is shared, newly set bits go to a paged
/// overlay, and reads combine the two. Afterwards settle() moves them into the block.
class BloomBits {
 public:
  /// All clear. `bytes` must be a multiple of 8, here and below.
  explicit BloomBits(std::size_t bytes);
  explicit BloomBits(std::string_view bytes);
  BloomBits(const BloomBits& other);
  BloomBits(BloomBits&& other) noexcept { swap(other); }
  BloomBits& operator=(BloomBits other) noexcept {
    swap(other);
    return *this;
  }
  ~BloomBits();

  std::size_t bytes() const { return word_count_ * sizeof(Word); }
  std::uint64_t bit_count() const { return 8 * bytes(); }

  bool test(std::uint64_t bit) const {
    Word word = words()[bit / 64];
    if (overlay_) [[unlikely]] {
      word |= overlay_->words[bit / 64];
    }
    return (word >> bit % 64 & 1) != 0;
  }
  /// Visits the bytes in order, a stretch at a time.
  void visit_bytes(FunctionRef<void(std::string_view)> visit) const;

  /// Sets each of a range of bits.
  void set(const auto& bits) {
    if (is_shared()) [[unlikely]] {
      for (const std::uint64_t bit : bits) set_while_shared(bit);
    } else {
      for (const std::uint64_t bit : bits) words()[bit / 64] |= Word{1} << bit % 64;
    }
  }
  /// Does a few microseconds' work towards freeing the overlay, if it is no longer needed.
  void settle() {
    if (overlay_ && !is_shared()) [[unlikely]] {
      fold_some_pages();
    }
  }
  bool settled() const { return !overlay_; }

 private:
  using Word = std::uint64_t;
  // Pages are small because every probe of an item may have to make one.
  static constexpr std::size_t kPageBytes = 4096;

  struct Overlay {
    PagedArray<Word, kPageBytes, 0> words;
    /// The words before this one are all zero.
    std::size_t folded = 0;
  };

  // The block's first word counts its owners.
  std::atomic_ref<Word> owners() const { return std::atomic_ref(*block_); }
  Word* words() const { return block_ + 1; }
  bool is_shared() const { return owners().load(std::memory_order_acquire) > 1; }
  std::string_view block_bytes() const;
  void set_while_shared(std::uint64_t bit);
  void fold_some_pages();
  void swap(BloomBits& other) noexcept;

  Word* block_ = nullptr;
  std::size_t word_count_ = 0;
  std::unique_ptr<Overlay> overlay_;
};

}  // namespace cardis::types
