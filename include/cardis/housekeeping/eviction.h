#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "cardis/engine/admission.h"
#include "cardis/engine/workspace.h"

namespace cardis::housekeeping {

/// Removes keys by `maxmemory-policy` while the data is above `maxmemory`, and logs each as a DEL.
class Eviction final : public engine::RoomMaker {
 public:
  explicit Eviction(engine::Workspace& workspace) : workspace_(workspace) {}

  bool step();
  bool make_room(std::size_t bytes) override { return evict(bytes) != Outcome::kImpossible; }
  /// Whether the policy allows the removal of any key. It removes none, and may throw StripeBusy.
  bool has_victim() {
    workspace_.tell_time();
    return choose_victim().has_value();
  }

 private:
  enum class Outcome : std::uint8_t { kDone, kUnfinished, kImpossible };

  Outcome evict(std::size_t incoming_bytes);
  std::optional<store::QualifiedKey> choose_victim();
  std::size_t remove(const store::QualifiedKey& victim);

  engine::Workspace& workspace_;
};

}  // namespace cardis::housekeeping
