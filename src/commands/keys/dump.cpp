#include <limits>
#include <optional>

#include "cardis/rdb/dump.h"
#include "commands/arguments/deadlines.h"
#include "commands/family.h"

namespace cardis::commands::dump {
namespace {

struct RestoreOptions {
  bool replace = false;
  TimeUnit unit = kMillisFromNow;
  std::optional<std::int64_t> idle_seconds;
};

RestoreOptions take_restore_options(Arguments& args) {
  RestoreOptions options;
  bool has_frequency = false;  // accepted for Redis's sake; no eviction policy here uses it
  while (!args.empty()) {
    if (args.eat("replace")) {
      options.replace = true;
    } else if (args.eat("absttl")) {
      options.unit = kUnixMillis;
    } else if (!has_frequency && args.eat("idletime")) {
      options.idle_seconds = args.take_integer();
      if (options.idle_seconds < 0) throw CommandError("ERR Invalid IDLETIME value, must be >= 0");
    } else if (!options.idle_seconds && args.eat("freq")) {
      has_frequency = true;
      if (!std::in_range<std::uint8_t>(args.take_integer())) {
        throw CommandError("ERR Invalid FREQ value, must be >= 0 and <= 255");
      }
    } else {
      throw syntax_error();
    }
  }
  return options;
}

Millis restored_deadline(const Call& call, std::string_view text, TimeUnit unit) {
  const std::int64_t time = to_integer(text);
  if (time < 0) throw CommandError("ERR Invalid TTL value, must be >= 0");
  return time == 0 ? store::kNoDeadline : to_deadline(call, time, unit);
}

void dump_key(Call& call) {
  const store::Entry* entry = call.txn.find(call.args.take());
  if (entry == nullptr) return call.reply.null();
  const types::Object* object = entry->value().object();
  call.expect_work(object != nullptr ? 4 * visiting(*object) : copying(2 * entry->memory_usage()));
  Buffer payload;
  rdb::dump(payload, entry->value());
  call.reply.bulk(payload.view());
}

/// Logs an absolute deadline, and a payload that any replica reads: Redis and Valkey would skip one
/// from each other, or from a later version.
void log_restored(Call& call, const store::Entry& entry, std::string_view payload) {
  Buffer rewritten;
  if (!rdb::is_portable(payload)) {
    rdb::dump(rewritten, entry.value());
    payload = rewritten.view();
  }
  const Decimal deadline(entry.has_deadline() ? entry.deadline() : 0);
  call.log_as({"RESTORE", entry.key(), deadline.view(), payload, "REPLACE", "ABSTTL"});
}

void restore_key(Call& call) {
  const std::string_view key = call.args.take();
  const std::string_view ttl = call.args.take();
  const std::string_view payload = call.args.take();
  const RestoreOptions options = take_restore_options(call.args);
  const store::Entry* old = call.txn.peek(key);
  if (old != nullptr && !options.replace) {
    throw CommandError("BUSYKEY Target key name already exists.");
  }
  const Millis deadline = restored_deadline(call, ttl, options.unit);
  // A payload may be compressed, or stand for many small members.
  call.expect_work(copying(20 * payload.size()));
  types::Value value = rdb::restore(payload);
  call.require_room(value.memory_usage());
  call.reply.ok();

  const bool expires = deadline != store::kNoDeadline;
  if (expires && call.txn.is_due(deadline)) {
    if (old != nullptr) erase_and_log(call, *old);
    return;
  }
  const store::Entry& entry = call.txn.put(key, std::move(value), deadline);
  if (options.idle_seconds) {
    const Millis longest = std::numeric_limits<Millis>::max() / 1000;
    call.txn.set_idle_time(entry, std::min(*options.idle_seconds, longest) * 1000);
  }
  if (call.logging()) log_restored(call, entry, payload);
}

constexpr Command kRows[] = {
    {"dump", 2, kReadOnly, reads(1), dump_key, "key",
     "Returns a key's value in the form that RESTORE takes, here or on Redis or Valkey."},
    {"restore", -4, kWrite | kDenyOom, replaces(1), restore_key,
     "key ttl payload [REPLACE] [ABSTTL] [IDLETIME seconds] [FREQ frequency]",
     "Makes a key from what DUMP returned, here or on Redis or Valkey."},
};

}  // namespace

Family family() { return {"generic", kRows}; }

}  // namespace cardis::commands::dump
