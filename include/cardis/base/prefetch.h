#pragma once

namespace cardis {

/// Asks the CPU for the cache line at `address`, which need not be valid. Use this rather than the
/// builtin: GCC takes a function that does nothing but prefetch for one without effect, and drops
/// the calls to it.
inline void prefetch_line(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");
}

}  // namespace cardis
