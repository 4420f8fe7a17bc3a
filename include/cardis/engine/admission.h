#pragma once

#include <cstddef>
#include <expected>
#include <string>

#include "cardis/engine/session.h"
#include "cardis/engine/workspace.h"

namespace cardis::engine {

/// The most unsent replies that a client may have, if `earlier_bytes` of them are from earlier
/// requests. One reply may not take more than `maxmemory`, unless that is tiny.
inline std::size_t reply_limit(const config::Settings& settings, std::size_t earlier_bytes = 0) {
  constexpr std::size_t kAllowedAnyway = 16 * config::kMebibyte;
  const std::size_t limit = settings.client_output_limit;
  if (settings.maxmemory == 0 || settings.maxmemory >= limit) return limit;
  return std::min(limit, earlier_bytes + std::max(settings.maxmemory, kAllowedAnyway));
}

/// Frees memory for a write when the data is above `maxmemory`.
class RoomMaker {
 public:
  virtual ~RoomMaker() = default;

  /// Returns whether a write of about `bytes` may go ahead. The thread holds no stripe. It may
  /// throw store::Busy, to be asked again shortly.
  virtual bool make_room(std::size_t bytes) = 0;
};

/// Decides whether a command may run. It calls no handler and writes no reply.
class Admission {
 public:
  /// Nothing, or the error reply.
  using Verdict = std::expected<void, std::string>;

  /// Without a `room_maker`, writes are refused above `maxmemory`.
  Admission(Workspace& workspace, RoomMaker* room_maker)
      : workspace_(workspace), room_maker_(room_maker) {}

  /// Whether the session may use the command at all.
  Verdict to_session(const Session& session, const Command& command) {
    if (seen_loaded_ && session.authenticated && !session.is_listening()) [[likely]] {
      return {};
    }
    return to_restricted_session(session, command);
  }

  /// Whether a request of `bytes` may join the session's transaction.
  Verdict to_queue(const Session& session, const Command& command, std::size_t bytes);

  /// For a request whose other checks are left to a worker.
  Verdict to_memory(Flags flags, std::size_t bytes) {
    if ((flags & kDenyOom) != 0 && !memory_has_room(bytes)) return out_of_memory();
    return {};
  }

  /// The first half of admitting a client's request, before its keys are locked. It makes room in
  /// memory and in the log.
  Verdict before_locking(Flags flags, std::size_t bytes) {
    if ((flags & kDenyOom) != 0 && !memory_has_room(bytes)) return out_of_memory();
    log_has_room_ = workspace_.log_has_room(bytes);
    return {};
  }

  /// The second half, under the locks. A read that is admitted while writes are not is forbidden to
  /// change anything.
  Verdict under_locks(const Session& session, Flags flags) {
    if (log_has_room_ && may_write(session)) [[likely]] {
      return {};
    }
    return without_writing(session, flags);
  }

 private:
  static Verdict out_of_memory();

  Verdict to_restricted_session(const Session& session, const Command& command);
  Verdict without_writing(const Session& session, Flags flags);
  bool memory_has_room(std::size_t bytes) {
    return workspace_.settings->maxmemory == 0 || make_room(bytes);
  }
  bool make_room(std::size_t bytes);
  bool lacks_replicas() const {
    const config::Settings& settings = *workspace_.settings;
    return settings.min_replicas_to_write > 0 && settings.min_replicas_max_lag > 0 &&
           workspace_.instance.good_replicas.load(std::memory_order_relaxed) <
               settings.min_replicas_to_write;
  }
  bool may_write(const Session& session) const {
    return session.origin == Origin::kClient &&
           !workspace_.instance.is_replica.load(std::memory_order_relaxed) && !lacks_replicas();
  }
  Verdict refuse_write(const Session& session) const;

  Workspace& workspace_;
  RoomMaker* const room_maker_;
  bool log_has_room_ = true;
  /// Loading ends only once, so Instance::loading need not be read again after that.
  bool seen_loaded_ = false;
};

}  // namespace cardis::engine
