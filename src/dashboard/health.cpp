#include "dashboard/health.h"

#include <expected>

namespace cardis::dashboard {
namespace {

constexpr engine::Flags kProbeFlags = engine::kWrite | engine::kDenyOom;
constexpr std::size_t kProbeBytes = 64;

}  // namespace

Health::Health(commands::Host& host) : host_(host) { workspace_.txn.locks().set_impatient(true); }

Health::Verdict Health::check() {
  if (host_.loading) return std::unexpected("LOADING The server is loading its data.");
  workspace_.settings.refresh();
  try {
    return host_.is_replica ? check_replica() : check_primary();
  } catch (const store::Busy&) {
    return {};  // A real write would wait rather than be refused.
  }
}

Health::Verdict Health::check_primary() {
  return admission_.before_locking(kProbeFlags, kProbeBytes).and_then([&] {
    return admission_.under_locks(writer_, kProbeFlags);
  });
}

/// A replica refuses every client's write, so what counts is whether it takes and keeps its
/// primary's.
Health::Verdict Health::check_replica() {
  const auto link = host_.replication_status().link;
  if (link && link->state == replication::LinkState::kStopped) {
    // The cause may name a key, and this answer needs no password.
    return std::unexpected(
        "The link to the primary has stopped, on data that this replica cannot apply. See "
        "master_link_error in INFO.");
  }
  if (workspace_.log_has_room(kProbeBytes) || workspace_.log_was_busy()) return {};
  std::string refusal = host_.journal.refusal();
  // Writing a new log after a full sync is routine, and reads are served meanwhile.
  if (refusal.starts_with("LOADING") && !is_rewrite_failing()) return {};
  return std::unexpected(std::move(refusal));
}

bool Health::is_rewrite_failing() const {
  const persistence::Persistence* persistence = host_.persistence;
  return persistence != nullptr && !persistence->status().rewrites.failure.empty();
}

bool Health::make_room(std::size_t /*bytes*/) { return eviction_.has_victim(); }

}  // namespace cardis::dashboard
