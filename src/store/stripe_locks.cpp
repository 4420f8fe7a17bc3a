#include "cardis/store/stripe_locks.h"

#include <mutex>
#include <numeric>
#include <stdexcept>

namespace cardis::store {
namespace {

/// Longer than all but the slowest commands that run on a loop.
constexpr std::chrono::microseconds kBriefWait{500};
/// A stripe that was busy is not waited for again this soon.
constexpr std::chrono::milliseconds kBusyMemory{5};

}  // namespace

void StripeLocks::declare_all() {
  wanted_.resize(kStripeCount);
  std::iota(wanted_.begin(), wanted_.end(), 0);
}

inline void StripeLocks::lock(std::uint32_t index) {
  Keyspace::Stripe& stripe = keyspace_.stripes_[index];
  if (!(shared_ ? stripe.mutex.try_lock_shared() : stripe.mutex.try_lock())) [[unlikely]] {
    await(index, shared_);
  }
  held_.push_back(index);
  is_held_[index] = true;
  observed_ = std::max(observed_, stripe.stamp);
}

[[gnu::noinline]] void StripeLocks::await(std::size_t index, bool shared) {
  AdaptiveMutex::Patience patience = AdaptiveMutex::kForever;
  if (impatient_) {
    if (!found_busy_.empty()) {
      const auto recently = std::chrono::steady_clock::now() - kBusyMemory;
      std::erase_if(found_busy_, [&](const auto& busy) { return busy.second < recently; });
    }
    patience = found_busy_.contains(index) ? AdaptiveMutex::Patience::zero() : kBriefWait;
  }
  waited_ = true;
  AdaptiveMutex& mutex = keyspace_.stripes_[index].mutex;
  if (shared ? mutex.try_lock_shared_for(patience) : mutex.try_lock_for(patience)) return;
  found_busy_.try_emplace(index, std::chrono::steady_clock::now());
  release();
  wanted_.clear();
  throw StripeBusy(index);
}

void StripeLocks::release() {
  for (const std::uint32_t index : held_) {
    is_held_[index] = false;
    AdaptiveMutex& mutex = keyspace_.stripes_[index].mutex;
    shared_ ? mutex.unlock_shared() : mutex.unlock();
  }
  held_.clear();
  reuses_left_ = 0;
}

void StripeLocks::acquire(bool shared) {
  release();
  shared_ = shared;
  observed_ = 0;
  if (!std::is_sorted(wanted_.begin(), wanted_.end())) std::sort(wanted_.begin(), wanted_.end());
  for (const std::uint32_t index : wanted_) {
    if (!is_held_[index]) lock(index);
  }
  wanted_.clear();
}

void StripeLocks::switch_to(std::uint32_t stripe) {
  release();
  shared_ = false;
  observed_ = 0;
  lock(stripe);
  reuses_left_ = kMostReuses;
}

void StripeLocks::visit(std::size_t index, FunctionRef<void()> work) {
  if (holds(index)) return work();
  if (!held_.empty()) throw std::logic_error("a stripe would be locked out of order");
  Keyspace::Stripe& stripe = keyspace_.stripes_[index];
  if (!stripe.mutex.try_lock()) await(index, false);
  const std::lock_guard lock(stripe.mutex, std::adopt_lock);
  observed_ = std::max(observed_, stripe.stamp);
  work();
}

}  // namespace cardis::store
