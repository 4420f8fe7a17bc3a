#include "cardis/engine/call.h"

#include "cardis/engine/invoker.h"

namespace cardis::engine {
namespace {

bool may_edit(const Command& command, Args args, std::string_view key) {
  if (command.has(kMayWrite)) return true;
  bool found = false;
  for (const KeySpec& spec : command.keys.specs()) {
    if (spec.role != KeyRole::kUpdate) continue;
    spec.for_each(args, [&](std::string_view updated) { found = found || updated == key; });
  }
  return found;
}

}  // namespace

void Call::prepare_for_edit(std::string_view key, const store::Entry& entry) {
  if (!txn.writable() || !may_edit(command, args.all(), key)) return;
  if (entry.value().is_claimed() && workspace_.may_start_over()) throw store::Busy();
  if (const auto* string = entry.value().as<types::String>(); string && txn.must_clone(entry)) {
    expect_work(copying(string->size()));
  }
  txn.own(entry);
}

void Call::check_room(std::size_t bytes, std::size_t present_bytes) const {
  const auto added =
      static_cast<std::size_t>(std::max<std::ptrdiff_t>(workspace_.txn.unpublished_memory(), 0));
  const std::size_t needed = std::max(bytes, added + bytes - present_bytes);
  if (needed <= settings.maxmemory || session.origin == Origin::kReplay) return;
  throw CommandError("OOM command not allowed: it needs more memory than 'maxmemory' in all.");
}

void Call::run_queued_commands() {
  session.queue.for_each([&](const Plan& plan, const resp::Request& request) {
    workspace_.settings.refresh();  // the command before may have been CONFIG SET
    workspace_.txn.know(plan.key);
    invoker_.invoke(session, *plan.command, request);
  });
}

}  // namespace cardis::engine
