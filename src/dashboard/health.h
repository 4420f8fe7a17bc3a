#pragma once

#include <cstddef>
#include <expected>
#include <string>

#include "cardis/commands/host.h"
#include "cardis/engine/admission.h"
#include "cardis/housekeeping/eviction.h"

namespace cardis::dashboard {

/// Tells whether the server is doing its job. It puts an imaginary write through the admission that
/// real ones get, so the two cannot disagree. It changes no data, and belongs to one thread.
class Health final : private engine::RoomMaker {
 public:
  /// Nothing, or what is wrong.
  using Verdict = std::expected<void, std::string>;

  explicit Health(commands::Host& host);

  Verdict check();

 private:
  Verdict check_primary();
  Verdict check_replica();
  bool is_rewrite_failing() const;
  /// Says whether eviction would make room, and leaves it to a real write to do so.
  bool make_room(std::size_t bytes) override;

  commands::Host& host_;
  engine::Workspace workspace_{host_};
  housekeeping::Eviction eviction_{workspace_};
  engine::Admission admission_{workspace_, this};
  const engine::Session writer_;
};

}  // namespace cardis::dashboard
