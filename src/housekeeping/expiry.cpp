#include "cardis/housekeeping/expiry.h"

#include <chrono>

#include "housekeeping/unless_busy.h"

namespace cardis::housekeeping {

bool Expiry::step() {
  constexpr std::chrono::microseconds kSlice{100};
  const auto stop_at = std::chrono::steady_clock::now() + kSlice;
  workspace_.tell_time();
  while (next_stripe_ < store::kStripeCount) {
    const std::uint32_t stripe = next_stripe_++;
    if (!workspace_.txn.sweep_due(stripe, workspace_.now)) continue;
    if (!workspace_.log_has_room(1)) break;
    unless_busy(workspace_.txn, [&] { sweep(stripe); });
    if (std::chrono::steady_clock::now() >= stop_at) return true;
  }
  next_stripe_ = 0;
  return false;
}

void Expiry::sweep(std::uint32_t stripe) {
  store::Transactor& txn = workspace_.txn;
  txn.locks().declare(stripe);
  txn.begin(workspace_.now);
  if (!workspace_.instance.is_replica) txn.sweep(stripe);
  workspace_.record(txn.db());
  workspace_.append_records();
}

}  // namespace cardis::housekeeping
