#include "cardis/types/bloom/bloom_bits.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <new>
#include <span>
#include <utility>

namespace cardis::types {
namespace {

/// A block up to this size is quick to zero, and to copy if it is shared.
constexpr std::size_t kMaxSmallBlockBytes = std::size_t{1} << 20;
constexpr int kPagesFoldedAtOnce = 8;

/// A large block comes straight from the system, which zeroes each page when it is first used.
/// calloc may instead zero the whole of it at once.
void* allocate_zeroed(std::size_t bytes) {
  void* const block = bytes <= kMaxSmallBlockBytes ? std::calloc(bytes, 1)
                                                   : mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == nullptr || block == MAP_FAILED) throw std::bad_alloc();
  return block;
}

void free_zeroed(void* block, std::size_t bytes) {
  if (bytes <= kMaxSmallBlockBytes) return std::free(block);
  munmap(block, bytes);
}

std::string_view bytes_of_words(std::span<const std::uint64_t> words) {
  return {reinterpret_cast<const char*>(words.data()), words.size_bytes()};
}

}  // namespace

BloomBits::BloomBits(std::size_t bytes)
    : block_(static_cast<Word*>(allocate_zeroed(sizeof(Word) + bytes))),
      word_count_(bytes / sizeof(Word)) {
  *block_ = 1;
}

BloomBits::BloomBits(std::string_view bytes) : BloomBits(bytes.size()) {
  std::memcpy(words(), bytes.data(), bytes.size());
}

BloomBits::BloomBits(const BloomBits& other)
    : block_(other.block_),
      word_count_(other.word_count_),
      overlay_(other.overlay_ ? std::make_unique<Overlay>(*other.overlay_) : nullptr) {
  owners().fetch_add(1, std::memory_order_relaxed);
}

BloomBits::~BloomBits() {
  if (block_ != nullptr && owners().fetch_sub(1, std::memory_order_acq_rel) == 1) {
    free_zeroed(block_, sizeof(Word) + bytes());
  }
}

void BloomBits::swap(BloomBits& other) noexcept {
  std::swap(block_, other.block_);
  std::swap(word_count_, other.word_count_);
  std::swap(overlay_, other.overlay_);
}

std::string_view BloomBits::block_bytes() const { return bytes_of_words({words(), word_count_}); }

void BloomBits::visit_bytes(FunctionRef<void(std::string_view)> visit) const {
  if (!overlay_) return visit(block_bytes());
  std::array<Word, kPageBytes / sizeof(Word)> combined;
  for (std::size_t at = 0; at < word_count_;) {
    const std::span page = overlay_->words.stretch_from(at);
    std::ranges::transform(page, std::span(words() + at, page.size()), combined.begin(),
                           std::bit_or());
    visit(bytes_of_words({combined.data(), page.size()}));
    at += page.size();
  }
}

void BloomBits::set_while_shared(std::uint64_t bit) {
  const Word mask = Word{1} << bit % 64;
  if (bytes() <= kMaxSmallBlockBytes) {
    if (is_shared()) *this = BloomBits(block_bytes());
    words()[bit / 64] |= mask;
  } else if (!test(bit)) {
    if (!overlay_) overlay_ = std::make_unique<Overlay>(decltype(Overlay::words)(word_count_));
    overlay_->words.edit(bit / 64) |= mask;
    overlay_->folded = 0;
  }
}

void BloomBits::fold_some_pages() {
  std::size_t& at = overlay_->folded;
  for (int i = 0; i < kPagesFoldedAtOnce && at < word_count_; ++i) {
    const std::span page = overlay_->words.stretch_from(at);
    if (std::ranges::fold_left(page, Word{0}, std::bit_or()) != 0) {
      const std::span target(words() + at, page.size());
      std::ranges::transform(page, target, target.begin(), std::bit_or());
      overlay_->words.reset_page(at);
    }
    at += page.size();
  }
  if (at == word_count_) overlay_.reset();
}

}  // namespace cardis::types
