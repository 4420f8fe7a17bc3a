#include "commands/family.h"

namespace cardis::commands::transactions {
namespace {

void multi(Call& call) {
  if (call.session.queue.is_open()) throw CommandError("ERR MULTI calls can not be nested");
  call.session.queue.open();
  call.reply.ok();
}

void exec(Call& call) {
  Session& session = call.session;
  if (!session.queue.is_open()) throw CommandError("ERR EXEC without MULTI");
  const bool disturbed = call.txn.disturbed(session.watcher);
  call.txn.unwatch(session.watcher);

  if (session.queue.spoiled()) {
    session.queue.close();
    throw CommandError("EXECABORT Transaction discarded because of previous errors.");
  }
  if (disturbed) {
    call.reply.null_array();
  } else {
    call.reply.array(session.queue.size());
    call.run_queued_commands();
  }
  session.queue.close();
}

void discard(Call& call) {
  if (!call.session.queue.is_open()) throw CommandError("ERR DISCARD without MULTI");
  call.session.discard_transaction(call.txn);
  call.reply.ok();
}

void watch(Call& call) {
  if (call.session.queue.is_open()) throw CommandError("ERR WATCH inside MULTI is not allowed");
  for (const std::string_view key : call.args.take_rest())
    call.txn.watch(call.session.watcher, key);
  call.reply.ok();
}

void unwatch(Call& call) {
  call.txn.unwatch(call.session.watcher);
  call.reply.ok();
}

constexpr Command kRows[] = {
    {"multi", 1, kUnqueued | kFast | kWhileLoading, kNoKeys, multi, "",
     "Starts queueing a transaction."},
    {"exec", 1, kUnqueued | kRunsQueue | kWhileLoading, kNoKeys, exec, "",
     "Runs the queued commands atomically, unless a watched key has changed."},
    {"discard", 1, kUnqueued | kFast | kWhileLoading, kNoKeys, discard, "",
     "Drops the queued commands and all watches."},
    {"watch", -2, kUnqueued | kFast, reads(1, kLast), watch, "key [key ...]",
     "Makes the next EXEC fail if one of these keys changes before it."},
    {"unwatch", 1, kFast | kWhileLoading, kNoKeys, unwatch, "", "Drops all watches."},
};

}  // namespace

Family family() { return {"transactions", kRows}; }

}  // namespace cardis::commands::transactions
