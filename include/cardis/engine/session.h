#pragma once

#include <any>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "cardis/base/clock.h"
#include "cardis/base/relaxed.h"
#include "cardis/engine/command_queue.h"
#include "cardis/engine/suspension.h"
#include "cardis/net/stream.h"
#include "cardis/resp/writer.h"
#include "cardis/store/transaction.h"

namespace cardis::engine {

class Subscriber;

/// Where a session's commands come from.
enum class Origin : std::uint8_t {
  kClient,
  /// The server's own reader, which must change nothing: not even caches or expired keys.
  kObserver,
  /// The log being replayed, or a primary's stream. These are never refused, and never expire keys.
  kReplay,
};

enum class SessionState : std::uint8_t {
  kRunning,
  /// The last command has yet to be answered: see Session::suspend().
  kSuspended,
  /// The next request cannot run just now. Whoever runs the session offers it again shortly.
  kParked,
  /// Close once the replies so far have been sent, or pass the connection to the `successor`.
  kClosing,
  /// Close now.
  kKilled,
};

/// The types of CLIENT LIST and CLIENT KILL.
enum class ClientKind : std::uint8_t { kNormal, kSubscriber, kReplica, kPrimary };

/// What CLIENT REPLY asked for. kSkipNext turns into kSkipThis when the next command starts.
enum class ReplyMode : std::uint8_t { kOn, kOff, kSkipNext, kSkipThis };

/// The state of one stream of commands. It belongs to one thread, except where noted. End it with
/// Executor::reset().
struct Session {
  explicit Session(Origin source = Origin::kClient)
      : origin(source), authenticated(source == Origin::kReplay) {}

  const Origin origin;
  SessionState state = SessionState::kRunning;
  /// Needed only while the server has a password.
  bool authenticated;
  ReplyMode reply_mode = ReplyMode::kOn;
  int db = 0;
  resp::Writer reply;
  CommandQueue queue;
  store::Watcher watcher;
  /// The log position that must be committed before the replies so far may be sent.
  std::uint64_t observed = 0;
  /// If set, it is told of each error reply, inside EXEC too.
  std::function<void(std::string_view message)> on_error;
  /// If set, it runs in place of each command's handler, inside EXEC too.
  std::function<void(Call&)> interceptor;

  std::optional<Suspension> suspension;
  /// Takes over the connection, and any input that has not run, when the session has closed.
  std::move_only_function<void(const Session& ended, net::Stream, Buffer input)> successor;
  /// What a would-be replica has said about itself. The engine does not look inside.
  std::any introduction;

  // Set before the session joins the Clients, and constant from then on.
  std::uint64_t id = 0;
  Millis connected_at = 0;
  std::string address;
  std::string local_address;
  int socket = -1;
  Mailbox mailbox;
  /// If set, it keeps the bytes of the request being run in place for as long as its result lives.
  /// It is used only for a request of megabytes, after which the session is suspended.
  std::function<std::shared_ptr<const void>()> keep_input;

  /// What the client calls itself. Any thread may use it while holding the mutex.
  struct Labels {
    std::string name;
    std::string library_name;
    std::string library_version;
  };
  mutable std::mutex labels_mutex;
  Labels labels;
  Labels copy_labels() const {
    const std::lock_guard lock(labels_mutex);
    return labels;
  }

  /// A copy that any thread may read, refreshed after each batch of commands.
  struct Status {
    Relaxed<ClientKind> kind;
    Relaxed<std::size_t> subscriptions;
    Relaxed<Millis> active_at;
    Relaxed<const Command*> last_command;
    Relaxed<int> db;
    Relaxed<int> protocol = 2;
    Relaxed<bool> suspended;
    /// -1 outside MULTI.
    Relaxed<std::int64_t> queued_commands = -1;
    Relaxed<std::size_t> queued_bytes;
    Relaxed<std::size_t> watched_keys;
    Relaxed<std::size_t> input_bytes;
    Relaxed<std::size_t> output_bytes;
    Relaxed<std::uint64_t> commands;
  };
  Status status;

  /// Null unless it is subscribed to a channel. Other threads reach the fields above through it, so
  /// it comes last and goes first.
  std::shared_ptr<Subscriber> subscriber;
  /// Whether messages take the place of replies, so that only a few commands may run.
  bool is_listening() const { return subscriber && reply.protocol() == 2; }

  /// Refreshes the parts of `status` that mirror the fields above.
  void publish_status();

  /// Ends a command whose reply began at that size of `reply`, dropping it if the client asked.
  void apply_reply_mode(std::size_t reply_start);

  /// Runs none of the session's requests until the ticket is used, and serves other sessions
  /// meanwhile. A handler calls it in place of replying. Inside EXEC the handler must reply all the
  /// same, and the wait follows the transaction.
  Ticket suspend(Awaited awaited = Awaited::kWork, std::optional<Timeout> timeout = std::nullopt);
  /// Leaves MULTI and drops the watches.
  void discard_transaction(store::Transaction& txn);
};

}  // namespace cardis::engine
