#include "cardis/base/block_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <boost/intrusive/list.hpp>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <new>
#include <vector>

#include "cardis/base/adaptive_mutex.h"
#include "cardis/base/relaxed.h"

namespace cardis {
namespace pool {
namespace {

/// AddressSanitizer finds overruns and leaks only in blocks that come from malloc.
constexpr bool kEnabled = !__has_feature(address_sanitizer);

// Sparse sketches fall in the small classes. The large class is a dense sketch with its annex.
constexpr std::size_t kFineStep = 16;
constexpr std::size_t kFineUpTo = 128;
constexpr std::size_t kStep = 32;
constexpr std::size_t kSmallUpTo = 3072;
/// One of malloc's sizes, so none rounds up into the class.
constexpr std::size_t kLargeAbove = 10240;
constexpr std::size_t kLargeUpTo = 12480;

constexpr std::size_t kPage = 4096;
constexpr std::size_t kSmallSlab = std::size_t{64} << 10;
constexpr std::size_t kHugePage = std::size_t{2} << 20;
constexpr std::size_t kRegion = std::size_t{64} << 20;

constexpr std::size_t round_up(std::size_t size, std::size_t step) {
  return (size + step - 1) / step * step;
}

constexpr std::size_t small_class_of(std::size_t size) {
  if (size <= kFineUpTo) return (size - 1) / kFineStep;
  return kFineUpTo / kFineStep + (size - kFineUpTo - 1) / kStep;
}

/// Hands out slabs of one size, aligned to that size. Address space is never unmapped, so that the
/// process keeps few mappings however slabs come and go.
class SlabSource {
 public:
  /// Up to `spares` empty slabs stay resident, so that churn costs no page faults.
  SlabSource(std::size_t slab_size, std::size_t spares) : slab_size_(slab_size), spares_(spares) {
    resident_.reserve(spares);
  }

  std::size_t slab_size() const { return slab_size_; }

  std::size_t footprint() {
    const std::lock_guard lock(mutex_);
    return (mapped_ - vacant_.size()) * slab_size_;
  }

  char* take() {
    const std::lock_guard lock(mutex_);
    if (resident_.empty() && vacant_.empty()) map_region();
    std::vector<char*>& slabs = resident_.empty() ? vacant_ : resident_;
    char* slab = slabs.back();
    slabs.pop_back();
    return slab;
  }

  void give_back(char* slab) noexcept {
    std::unique_lock lock(mutex_);
    if (resident_.size() < spares_) return resident_.push_back(slab);
    lock.unlock();
    madvise(slab, slab_size_, MADV_DONTNEED);
    madvise(slab, slab_size_, MADV_NOHUGEPAGE);
    lock.lock();
    vacant_.push_back(slab);
  }

 private:
  void map_region() {
    const std::size_t count = kRegion / slab_size_;
    vacant_.reserve(std::bit_ceil(mapped_ + count));  // so that give_back() never allocates
    std::size_t length = kRegion + slab_size_;
    void* region = mmap(nullptr, length, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (region == MAP_FAILED) throw std::bad_alloc();
    madvise(region, length, MADV_NOHUGEPAGE);
    char* first = static_cast<char*>(std::align(slab_size_, kRegion, region, length));
    for (std::size_t i = count; i-- > 0;) vacant_.push_back(first + i * slab_size_);
    mapped_ += count;
  }

  const std::size_t slab_size_;
  const std::size_t spares_;
  AdaptiveMutex mutex_;
  std::size_t mapped_ = 0;
  std::vector<char*> resident_;
  std::vector<char*> vacant_;
};

struct FreeBlock {
  FreeBlock* next;
};

/// The head of a slab. Its blocks follow, and are first touched when they are first handed out.
struct alignas(64) Slab : boost::intrusive::list_base_hook<> {
  FreeBlock* freed = nullptr;
  std::size_t carved = 0;
  std::size_t in_use = 0;
};

/// The blocks of one size.
class alignas(64) SizeClass {
 public:
  void set_up(SlabSource& source, std::size_t block_size) {
    source_ = &source;
    block_size_ = block_size;
    blocks_per_slab_ = (source.slab_size() - sizeof(Slab)) / block_size;
  }

  Block allocate() {
    const std::lock_guard lock(mutex_);
    if (with_room_.empty()) add_slab();
    Slab& slab = with_room_.front();
    auto* block = reinterpret_cast<char*>(slab.freed);
    if (block != nullptr) {
      slab.freed = slab.freed->next;
      freed_ -= 1;
    } else {
      block = reinterpret_cast<char*>(&slab + 1) + slab.carved * block_size_;
      if (source_->slab_size() == kHugePage) prepare_pages(slab, block);
      ++slab.carved;
    }
    if (++slab.in_use == blocks_per_slab_) with_room_.pop_front();
    return {block, block_size_};
  }

  void free(char* block) noexcept {
    Slab& slab = slab_of(block);
    std::unique_lock lock(mutex_);
    slab.freed = new (block) FreeBlock{slab.freed};
    freed_ += 1;
    // Going to the back gives a slab time to empty. Sketches that grew into a class together leave
    // it together, and newcomers placed among them would keep all their slabs resident.
    if (slab.in_use-- == blocks_per_slab_) with_room_.push_back(slab);
    if (slab.in_use > 0) return;
    with_room_.erase(with_room_.iterator_to(slab));
    freed_ -= slab.carved;
    lock.unlock();
    source_->give_back(reinterpret_cast<char*>(&slab));
  }

  std::size_t slack() const { return freed_ * block_size_; }

  /// New blocks fill one slab after another, so moving all for which this holds empties the rest.
  bool is_worth_moving(char* block) {
    const Slab& slab = slab_of(block);
    const std::lock_guard lock(mutex_);
    return slab.in_use < blocks_per_slab_ - blocks_per_slab_ / 16 && &slab != &with_room_.front();
  }

 private:
  Slab& slab_of(char* block) const {
    const std::size_t offset = reinterpret_cast<std::uintptr_t>(block) & (source_->slab_size() - 1);
    return *reinterpret_cast<Slab*>(block - offset);
  }

  /// Faulting in a few blocks' pages with one call is much cheaper than taking a fault for each.
  static constexpr std::size_t kBlocksPerFault = 16;

  void add_slab() { with_room_.push_front(*new (source_->take()) Slab); }

  /// For a block of a large slab that is used for the first time. A full slab is offered to the
  /// kernel for merging into a huge page. Asking for one up front would make it all resident at
  /// once, and in a virtual machine that one fault can take milliseconds.
  void prepare_pages(Slab& slab, char* block) const {
    char* const start = reinterpret_cast<char*>(&slab);
    if (slab.carved + 1 == blocks_per_slab_) madvise(start, kHugePage, MADV_HUGEPAGE);
    if (slab.carved % kBlocksPerFault != 0) return;
    const std::size_t from = static_cast<std::size_t>(block - start) / kPage * kPage;
    const std::size_t size = std::min(kBlocksPerFault * block_size_ + kPage, kHugePage - from);
    madvise(start + from, size, MADV_POPULATE_WRITE);
  }

  AdaptiveMutex mutex_;
  boost::intrusive::list<Slab, boost::intrusive::constant_time_size<false>> with_room_;
  SlabSource* source_ = nullptr;
  std::size_t block_size_ = 0;
  std::size_t blocks_per_slab_ = 0;
  Relaxed<std::size_t> freed_;
};

struct Pool {
  Pool() {
    for (std::size_t size = kFineStep; size <= kSmallUpTo;
         size += size < kFineUpTo ? kFineStep : kStep) {
      small[small_class_of(size)].set_up(small_slabs, size);
    }
    large.set_up(large_slabs, kLargeUpTo);
  }

  SlabSource small_slabs{kSmallSlab, 4};
  SlabSource large_slabs{kHugePage, 1};
  std::array<SizeClass, small_class_of(kSmallUpTo) + 1> small;
  SizeClass large;
};

/// Never destroyed, since other static objects may hold blocks.
Pool& instance() {
  static Pool& pool = *new Pool;
  return pool;
}

/// Null for the sizes that malloc serves.
SizeClass* class_for(std::size_t size) {
  if (!kEnabled) return nullptr;
  if (size <= kSmallUpTo) return &instance().small[small_class_of(size)];
  return size > kLargeAbove && size <= kLargeUpTo ? &instance().large : nullptr;
}

/// The size to which mimalloc and jemalloc would round a request: four classes to each doubling,
/// then whole pages. Asking for it outright makes the spare room usable and the accounting true.
std::size_t malloc_size_for(std::size_t size) {
  if (!kEnabled) return round_up(size, 8);
  return round_up(size, std::min<std::size_t>(std::bit_floor(size) / 4, 32 << 10));
}

}  // namespace
}  // namespace pool

Block allocate_block(std::size_t size) {
  if (pool::SizeClass* size_class = pool::class_for(size)) return size_class->allocate();
  size = pool::malloc_size_for(size);
  void* data = std::malloc(size);
  if (data == nullptr) throw std::bad_alloc();
  return {static_cast<char*>(data), size};
}

void free_block(Block block) noexcept {
  if (pool::SizeClass* size_class = pool::class_for(block.size)) {
    size_class->free(block.data);
  } else {
    std::free(block.data);
  }
}

std::size_t block_pool_footprint() {
  return pool::instance().small_slabs.footprint() + pool::instance().large_slabs.footprint();
}

std::size_t block_pool_slack() {
  std::size_t slack = pool::instance().large.slack();
  for (const pool::SizeClass& size_class : pool::instance().small) slack += size_class.slack();
  return slack;
}

bool is_worth_moving(Block block) {
  pool::SizeClass* size_class = pool::class_for(block.size);
  return size_class != nullptr && size_class->is_worth_moving(block.data);
}

}  // namespace cardis
