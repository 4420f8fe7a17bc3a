#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>
#include <string_view>

namespace cardis::types {

/// A member of a set that is too long to pack into a bucket. Its bytes follow this header and never
/// change, so copies of a bucket share them. Buckets keep the pointer among raw bytes, which is why
/// they count owners by hand.
class LongMember {
 public:
  /// The caller is its one owner. `bytes` must be shorter than 4 GiB.
  static LongMember* make(std::string_view bytes) {
    auto* member = new (::operator new(sizeof(LongMember) + bytes.size())) LongMember(bytes.size());
    bytes.copy(reinterpret_cast<char*>(member + 1), bytes.size());
    return member;
  }

  void add_owner() { owners_.fetch_add(1, std::memory_order_relaxed); }
  void drop_owner() {
    if (owners_.fetch_sub(1, std::memory_order_acq_rel) == 1) ::operator delete(this);
  }

  std::string_view bytes() const { return {reinterpret_cast<const char*>(this + 1), size_}; }

 private:
  explicit LongMember(std::size_t size) : size_(static_cast<std::uint32_t>(size)) {}

  std::atomic<std::uint32_t> owners_ = 1;
  std::uint32_t size_;
};

}  // namespace cardis::types
