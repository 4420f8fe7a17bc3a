#include "cardis/base/log.h"
#include "commands/host.h"

namespace cardis::commands::saving {
namespace {

using persistence::Persistence;

Persistence& persistence_of(const Call& call) {
  if (host_of(call).persistence == nullptr || call.session.origin != Origin::kClient) {
    throw CommandError("ERR persistence commands are not available here");
  }
  return *host_of(call).persistence;
}

/// Suspends the session until the result is first called, on any thread. That replies with the
/// failure that it is given, or else with `status`.
Persistence::Done reply_later(Call& call, std::string_view status) {
  return [ticket = call.session.suspend(), status](const std::string& failure) {
    ticket.resume([status, failure](Session& session) {
      failure.empty() ? session.reply.status(status) : session.reply.error("ERR " + failure);
    });
  };
}

void save(Call& call) { persistence_of(call).save(reply_later(call, "OK")); }

void bgsave(Call& call) {
  if (!call.args.empty() && !call.args.eat("schedule")) throw syntax_error();
  call.args.expect_end();
  Persistence& persistence = persistence_of(call);
  const Persistence::Status status = persistence.status();
  if (status.saves.pending > 0) throw CommandError("ERR Background save already in progress");
  if (status.rewrites.pending > 0 || call.session.queue.is_open()) {
    persistence.save();
    return call.reply.status("Background saving scheduled");
  }
  // The reply waits for the snapshot's instant, so that no later write is in the snapshot.
  const auto reply = [done = reply_later(call, "Background saving started")](auto&&...) {
    done("");
  };
  persistence.save(reply, reply);
}

void bgrewriteaof(Call& call) {
  Persistence& persistence = persistence_of(call);
  const Persistence::Status status = persistence.status();
  if (status.rewrites.pending > 0) {
    throw CommandError("ERR Background append only file rewriting already in progress");
  }
  persistence.rewrite();
  call.reply.status(status.saves.pending > 0 || call.session.queue.is_open()
                        ? "Background append only file rewriting scheduled"
                        : "Background append only file rewriting started");
}

void lastsave(Call& call) {
  if (call.instance.loading) return call.reply.integer(call.instance.started_at / 1000);
  call.reply.integer(persistence_of(call).status().saves.last_success / 1000);
}

/// Part of the data must never be saved over the whole, whatever the client asked for.
void stop_loading(Call& call) {
  log::notice("A client asked for a shutdown while the data was loading");
  call.session.state = SessionState::kClosing;
  if (const auto& stop = host_of(call).stop_serving) stop();
}

void shutdown(Call& call) {
  bool save = false;
  bool nosave = false;
  bool force = false;
  if (call.args.remaining() == 1 && call.args.eat("abort")) {
    throw CommandError("ERR No shutdown in progress.");
  }
  while (!call.args.empty()) {
    if (call.args.eat("save")) {
      save = true;
    } else if (call.args.eat("nosave")) {
      nosave = true;
    } else if (call.args.eat("force")) {
      force = true;
    } else if (!call.args.eat("now")) {
      throw syntax_error();
    }
  }
  if (save && nosave) throw syntax_error();

  using enum Persistence::FinalSave;
  if (call.instance.loading && call.session.origin == Origin::kClient) return stop_loading(call);
  Persistence& persistence = persistence_of(call);
  log::notice("A client asked for a shutdown");
  const auto done = [ticket = call.session.suspend(), &host = host_of(call)](bool may_stop) {
    ticket.resume([may_stop](Session& session) {
      if (!may_stop) return session.reply.error("ERR Errors trying to SHUTDOWN. Check logs.");
      session.state = SessionState::kClosing;
    });
    if (may_stop && host.stop_serving) host.stop_serving();
  };
  persistence.prepare_to_stop(save ? kAlways : nosave ? kNever : kIfConfigured, force, done);
}

constexpr Command kRows[] = {
    {"save", 1, kAdmin | kNoMulti, kNoKeys, save, "",
     "Writes a snapshot and replies when it is on disk. Other clients are served meanwhile."},
    {"bgsave", -1, kAdmin, kNoKeys, bgsave, "[SCHEDULE]", "Starts writing a snapshot."},
    {"bgrewriteaof", 1, kAdmin, kNoKeys, bgrewriteaof, "",
     "Starts replacing the log with a shorter one that gives the same data."},
    {"lastsave", 1, kWhileLoading, kNoKeys, lastsave, "",
     "Returns the Unix time of the last snapshot."},
    {"shutdown", -1, kAdmin | kNoMulti | kWhileLoading, kNoKeys, shutdown,
     "[NOSAVE | SAVE] [NOW] [FORCE] [ABORT]",
     "Syncs the log, saves and exits. Without FORCE it refuses if data would be lost."},
};

}  // namespace

Family family() { return {"server", kRows}; }

}  // namespace cardis::commands::saving
