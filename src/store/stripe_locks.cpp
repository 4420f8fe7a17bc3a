#include "cardis/store/stripe_locks.h"

#include <mutex>
#include <numeric>
#include <stdexcept>

namespace cardis::store {
namespace {

/// Longer than all but the slowest commands that run on a loop.
constexpr std::chrono::microseconds kBriefWait{500};
constexpr std::chrono::microseconds kLongestWaitWhileHolding{3000};
/// A stripe that was busy is not waited for again this soon.
constexpr std::chrono::milliseconds kBusyMemory{5};

}  // namespace

void StripeLocks::declare_all() {
  wanted_.resize(kStripeCount);
  std::ranges::iota(wanted_, 0);
}

/// Fails only for a patient thread that holds other stripes.
inline bool StripeLocks::lock(std::uint32_t index) {
  Keyspace::Stripe& stripe = keyspace_.stripes_[index];
  if (!(shared_ ? stripe.mutex.try_lock_shared() : stripe.mutex.try_lock())) [[unlikely]] {
    if (!await(index, shared_)) return false;
  }
  held_.push_back(index);
  is_held_[index] = true;
  observed_ = std::max(observed_, stripe.stamp);
  return true;
}

[[gnu::noinline]] bool StripeLocks::await(std::size_t index, bool shared) {
  AdaptiveMutex::Patience patience =
      held_.empty() ? AdaptiveMutex::kForever : kLongestWaitWhileHolding;
  if (impatient_) {
    if (!found_busy_.empty()) {
      const auto recently = std::chrono::steady_clock::now() - kBusyMemory;
      std::erase_if(found_busy_, [&](const auto& busy) { return busy.second < recently; });
    }
    patience = found_busy_.contains(index) ? AdaptiveMutex::Patience::zero() : kBriefWait;
  }
  waited_ = true;
  AdaptiveMutex& mutex = keyspace_.stripes_[index].mutex;
  if (shared ? mutex.try_lock_shared_for(patience) : mutex.try_lock_for(patience)) return true;
  if (!impatient_) return false;
  found_busy_.try_emplace(index, std::chrono::steady_clock::now());
  release();
  wanted_.clear();
  throw StripeBusy(index);
}

/// Lets go of everything until the stripe has been free.
void StripeLocks::wait_out(std::size_t index) {
  release();
  const std::lock_guard lock(keyspace_.stripes_[index].mutex);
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
  if (!std::ranges::is_sorted(wanted_)) std::ranges::sort(wanted_);
  for (auto next = wanted_.begin(); next != wanted_.end();) {
    if (is_held_[*next] || lock(*next)) [[likely]] {
      ++next;
    } else {
      wait_out(*next);
      next = wanted_.begin();
    }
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
