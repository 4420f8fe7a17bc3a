#pragma once

#include <atomic>
#include <cstddef>
#include <utility>

namespace cardis {

/// A piece of a large value. Copies of the handle share the piece until one of them edits it, so a
/// value made of pieces is copied in a moment. Each handle is for one thread at a time, but handles
/// to the same piece may be used and destroyed on different threads.
template <class Piece>
class CopyOnWrite {
 public:
  template <class... Parameters>
  explicit CopyOnWrite(std::in_place_t, Parameters&&... parameters)
      : shared_(new Shared{Piece(std::forward<Parameters>(parameters)...)}) {}
  CopyOnWrite(const CopyOnWrite& other) : shared_(other.shared_) {
    shared_->owners.fetch_add(1, std::memory_order_relaxed);
  }
  /// Leaves `other` fit only to be assigned to or destroyed.
  CopyOnWrite(CopyOnWrite&& other) noexcept : shared_(std::exchange(other.shared_, nullptr)) {}
  CopyOnWrite& operator=(CopyOnWrite other) noexcept {
    std::swap(shared_, other.shared_);
    return *this;
  }
  ~CopyOnWrite() {
    if (shared_ && shared_->owners.fetch_sub(1, std::memory_order_acq_rel) == 1) delete shared_;
  }

  const Piece& operator*() const { return shared_->piece; }
  const Piece* operator->() const { return &shared_->piece; }

  /// If not, every other handle's use of the piece happened before this call.
  bool is_shared() const { return shared_->owners.load(std::memory_order_acquire) > 1; }

  /// The piece, copied first if another handle shares it.
  Piece& edit() {
    if (is_shared()) [[unlikely]] {
      *this = CopyOnWrite(std::in_place, **this);
    }
    return shared_->piece;
  }

 private:
  struct Shared {
    Piece piece;
    std::atomic<std::size_t> owners = 1;
  };

  Shared* shared_;
};

}  // namespace cardis
