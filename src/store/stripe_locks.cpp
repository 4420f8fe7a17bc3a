#include "cardis/store/stripe_locks.h"

#include <mutex>
#include <numeric>
#include <stdexcept>

namespace cardis::store {

void StripeLocks::declare_all() {
  wanted_.resize(kStripeCount);
  std::iota(wanted_.begin(), wanted_.end(), 0);
}

inline void StripeLocks::lock(std::uint32_t index) {
  Keyspace::Stripe& stripe = keyspace_.stripes_[index];
  shared_ ? stripe.mutex.lock_shared() : stripe.mutex.lock();
  held_.push_back(index);
  is_held_[index] = true;
  observed_ = std::max(observed_, stripe.stamp);
}

void StripeLocks::release() {
  for (const std::uint32_t index : held_) {
    is_held_[index] = false;
    SpinMutex& mutex = keyspace_.stripes_[index].mutex;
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
  const std::lock_guard lock(stripe.mutex);
  observed_ = std::max(observed_, stripe.stamp);
  work();
}

}  // namespace cardis::store
