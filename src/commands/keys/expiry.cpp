#include <algorithm>
#include <cstdint>
#include <string>

#include "commands/arguments/deadlines.h"
#include "commands/arguments/key_arguments.h"

namespace cardis::commands::expiry {
namespace {

struct Conditions {
  /// Takes the remaining arguments.
  explicit Conditions(Arguments& args) {
    while (!args.empty()) {
      if (args.eat("nx")) {
        if_none = true;
      } else if (args.eat("xx")) {
        if_some = true;
      } else if (args.eat("gt")) {
        if_later = true;
      } else if (args.eat("lt")) {
        if_sooner = true;
      } else {
        throw CommandError("ERR Unsupported option " + std::string(args.take()));
      }
    }
    if (if_none && (if_some || if_later || if_sooner)) {
      throw CommandError("ERR NX and XX, GT or LT options at the same time are not compatible");
    }
    if (if_later && if_sooner) {
      throw CommandError("ERR GT and LT options at the same time are not compatible");
    }
  }

  /// Having no deadline counts as having the latest of all.
  bool allow(const store::Entry& entry, Millis deadline) const {
    if (!entry.has_deadline()) return !if_some && !if_later;
    if (if_later) return deadline > entry.deadline();
    if (if_sooner) return deadline < entry.deadline();
    return !if_none;
  }

  bool if_none = false;
  bool if_some = false;
  bool if_later = false;
  bool if_sooner = false;
};

template <TimeUnit kUnit>
void expire(Call& call) {
  const std::string_view key = call.args.take();
  const std::string_view amount = call.args.take();
  const Conditions conditions(call.args);
  const Millis deadline = to_deadline(call, to_integer(amount), kUnit);

  const store::Entry* entry = call.txn.find(key);
  const bool applies = entry != nullptr && conditions.allow(*entry, deadline);
  if (applies) expire_at(call, *entry, deadline);
  call.reply.integer(applies ? 1 : 0);
}

template <TimeUnit kUnit>
void report(Call& call) {
  const store::Entry* entry = call.txn.inspect(call.args.take());
  if (entry == nullptr) return call.reply.integer(-2);
  if (!entry->has_deadline()) return call.reply.integer(-1);
  const Millis time =
      std::max<Millis>(entry->deadline() - (kUnit.from_now ? call.txn.now() : 0), 0);
  const bool rounds_up = 2 * (time % kUnit.millis) >= kUnit.millis;
  call.reply.integer(time / kUnit.millis + (rounds_up ? 1 : 0));
}

void persist(Call& call) {
  const store::Entry* entry = call.txn.find(call.args.take());
  const bool applies = entry != nullptr && entry->has_deadline();
  if (applies) call.txn.set_deadline(*entry, store::kNoDeadline);
  call.reply.integer(applies ? 1 : 0);
}

/// These commands never read the value.
void prefetch_nothing(const types::Value& /*value*/, Args /*args*/) {}

constexpr Command kRows[] = {
    {"expire", -3, kWrite | kFast, updates(1), expire<kSecondsFromNow>,
     "key seconds [NX | XX | GT | LT]", "Makes a key expire after some seconds.", prefetch_nothing},
    {"pexpire", -3, kWrite | kFast, updates(1), expire<kMillisFromNow>,
     "key milliseconds [NX | XX | GT | LT]", "Makes a key expire after some milliseconds.",
     prefetch_nothing},
    {"expireat", -3, kWrite | kFast, updates(1), expire<kUnixSeconds>,
     "key unix-time-seconds [NX | XX | GT | LT]", "Makes a key expire at a Unix time in seconds.",
     prefetch_nothing},
    {"pexpireat", -3, kWrite | kFast, updates(1), expire<kUnixMillis>,
     "key unix-time-milliseconds [NX | XX | GT | LT]",
     "Makes a key expire at a Unix time in milliseconds.", prefetch_nothing},
    {"ttl", 2, kReadOnly | kFast, reads(1), report<kSecondsFromNow>, "key",
     "Gives the seconds a key has left: -1 if it has no deadline, -2 if it is missing."},
    {"pttl", 2, kReadOnly | kFast, reads(1), report<kMillisFromNow>, "key",
     "As TTL, in milliseconds."},
    {"expiretime", 2, kReadOnly | kFast, reads(1), report<kUnixSeconds>, "key",
     "Gives a key's deadline as a Unix time: -1 if it has none, -2 if it is missing."},
    {"pexpiretime", 2, kReadOnly | kFast, reads(1), report<kUnixMillis>, "key",
     "As EXPIRETIME, in milliseconds."},
    {"persist", 2, kWrite | kFast, updates(1), persist, "key", "Removes a key's deadline."},
};

}  // namespace

Family family() { return {"generic", kRows}; }

}  // namespace cardis::commands::expiry
