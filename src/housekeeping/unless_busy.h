#pragma once

#include <cstddef>
#include <optional>

#include "cardis/base/function_ref.h"
#include "cardis/store/transactor.h"

namespace cardis::housekeeping {

/// Runs `work` and releases its locks. If a busy stripe cuts it short, returns that stripe.
inline std::optional<std::size_t> unless_busy(store::Transactor& txn, FunctionRef<void()> work) {
  std::optional<std::size_t> busy_stripe;
  try {
    work();
  } catch (const store::StripeBusy& busy) {
    busy_stripe = busy.stripe;
  }
  txn.release();
  return busy_stripe;
}

}  // namespace cardis::housekeeping
