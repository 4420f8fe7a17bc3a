#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <flat_map>
#include <string_view>
#include <utility>
#include <vector>

#include "cardis/base/function_ref.h"
#include "cardis/store/key.h"
#include "cardis/store/keyspace.h"

namespace cardis::store {

/// Something that an impatient thread needs is taken. It has changed nothing, and should do other
/// work before it tries again.
struct Busy : std::exception {};

/// A stripe stayed locked by others for longer than an impatient thread waits.
struct StripeBusy : Busy {
  explicit StripeBusy(std::size_t index) : stripe(index) {}

  std::size_t stripe;
};

/// The stripes that one thread holds. Keys are declared first and then locked together in stripe
/// order, which rules out deadlock.
class StripeLocks {
 public:
  explicit StripeLocks(Keyspace& keyspace) : keyspace_(keyspace) {}
  StripeLocks(const StripeLocks&) = delete;
  ~StripeLocks() { release(); }

  /// An impatient thread, such as an event loop's, waits only a moment for a stripe. It then lets
  /// go of all that it holds, and throws StripeBusy.
  void set_impatient(bool impatient) { impatient_ = impatient; }
  bool is_impatient() const { return impatient_; }
  /// Whether a lock had to be waited for since the last call, so that time may have passed.
  bool take_waited() { return waited_ && std::exchange(waited_, false); }

  void declare(std::uint32_t stripe) {
    if (wanted_.empty() || wanted_.back() != stripe) wanted_.push_back(stripe);
  }
  void declare_all();

  /// Locks what was declared since the last call, and releases the rest. It never waits long for
  /// one stripe while it holds others.
  void acquire(bool shared = false);
  /// Locks one stripe, with nothing declared, and releases the rest. Consecutive calls for a stripe
  /// keep its lock, up to a limit that lets other threads have their turn. Returns whether it was
  /// kept.
  bool acquire_only(std::uint32_t stripe) {
    if (reuses_left_ > 0 && held_[0] == stripe) {
      --reuses_left_;
      return true;
    }
    switch_to(stripe);
    return false;
  }
  void release();

  bool holds(std::size_t stripe) const { return is_held_[stripe]; }
  bool holds_all() const { return held_.size() == kStripeCount; }

  /// Runs `work` under the stripe's lock. Either that lock is held already, or none is.
  void visit(std::size_t index, FunctionRef<void()> work);

  /// The highest stamp on a stripe locked or visited since acquire(): a reply that depends on those
  /// stripes must wait until the log holds this position.
  std::uint64_t observed() const { return observed_; }
  /// Marks the held stripes as depending on the log up to `position`.
  void stamp(std::uint64_t position) {
    for (const std::uint32_t stripe : held_) keyspace_.stripes_[stripe].stamp = position;
    observed_ = position;
  }

 private:
  static constexpr int kMostReuses = 64;

  void switch_to(std::uint32_t stripe);
  bool lock(std::uint32_t index);
  bool await(std::size_t index, bool shared);
  void wait_out(std::size_t index);

  Keyspace& keyspace_;
  std::vector<std::uint32_t> wanted_;
  std::vector<std::uint32_t> held_;
  std::uint64_t observed_ = 0;
  int reuses_left_ = 0;
  bool shared_ = false;
  bool impatient_ = false;
  bool waited_ = false;
  std::array<bool, kStripeCount> is_held_{};
  /// When each stripe was last given up on. Many clients may want it, and only one should wait.
  std::flat_map<std::size_t, std::chrono::steady_clock::time_point> found_busy_;
};

}  // namespace cardis::store
