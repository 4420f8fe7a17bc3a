#include "cardis/store/stripe_locks.h"

#include <mutex>
#include <numeric>
#include <stdexcept>

namespace cardis::store {

void StripeLocks::declare_all() {
  wanted_.resize(kStripeCount);
  std::iota(wanted_.begin(), wanted_.end(), 0);
}

void StripeLocks::acquire_afresh() {
  release();
  if (!std::is_sorted(wanted_.begin(), wanted_.end())) std::sort(wanted_.begin(), wanted_.end());
  observed_ = 0;
  for (const std::uint32_t index : wanted_) {
    if (is_held_[index]) continue;
    Keyspace::Stripe& stripe = keyspace_.stripes_[index];
    stripe.mutex.lock();
    held_.push_back(index);
    is_held_[index] = true;
    observed_ = std::max(observed_, stripe.stamp);
  }
  wanted_.clear();
}

void StripeLocks::release() {
  for (const std::uint32_t index : held_) {
    is_held_[index] = false;
    keyspace_.stripes_[index].mutex.unlock();
  }
  held_.clear();
  reuses_ = 0;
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
